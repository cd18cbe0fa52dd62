"""Turn DINOv2's published weights into an ONNX graph, with no PyTorch."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

HEAD_WIDTH = 64
PROJECTION = "embeddings.patch_embeddings.projection"


class _Graph:
    """Collects nodes, so that the network below reads as arithmetic."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], integers: bool) -> None:
        self.weights, self._integers = weights, integers
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def linear(self, x: str, name: str) -> str:
        matrix = self.weights[f"{name}.weight"].T
        product = self._integer_product(x, matrix) if self._integers else self.op("MatMul", x, matrix)
        return self.op("Add", product, self.weights[f"{name}.bias"])

    def norm(self, x: str, name: str) -> str:
        scale, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, scale, bias, epsilon=1e-6)

    def _integer_product(self, x: str, matrix: NDArray[Any]) -> str:
        """Dynamic quantization, in the pattern that ONNX Runtime fuses into one operator."""
        values, scale, zero = (f"{part}_{len(self.nodes)}" for part in ("values", "scale", "zero"))
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [x], [values, scale, zero]))
        # Seven bits, since full bytes overflow on x86 processors without VNNI.
        steps = np.abs(matrix).max(axis=0) / 64 + np.float32(1e-12)
        weights, zeros = np.rint(matrix / steps).astype(np.int8), np.zeros(len(steps), np.int8)
        product = self.op("MatMulInteger", values, weights, zero, zeros)
        return self.op("Mul", self.op("Cast", product, to=onnx.TensorProto.FLOAT), self.op("Mul", scale, steps))

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


def build(weights: Mapping[str, NDArray[Any]], grid: tuple[int, int], layers: int, integers: bool) -> onnx.ModelProto:
    """The network from one normalized RGB image to a grid of so many rows and columns of patch tokens."""
    graph = _Graph(weights, integers)
    (rows, columns), (width, *_, patch) = grid, weights[f"{PROJECTION}.weight"].shape
    x = _embed(graph, grid)
    for number in range(layers):
        layer = f"encoder.layer.{number}"
        for step, branch in ((1, _attention), (2, _perceptron)):
            change = branch(graph, graph.norm(x, f"{layer}.norm{step}"), layer, width)
            x = graph.op("Add", x, graph.op("Mul", change, weights[f"{layer}.layer_scale{step}.lambda1"]))
    tokens = graph.op("Gather", graph.norm(x, "layernorm"), np.arange(1, rows * columns + 1))
    body = helper.make_graph(
        graph.nodes,
        "dinov2",
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 3, rows * patch, columns * patch])],
        [helper.make_tensor_value_info(tokens, onnx.TensorProto.FLOAT, [rows * columns, width])],
        graph.constants,
    )
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _embed(graph: _Graph, grid: tuple[int, int]) -> str:
    """The class token and a token for each patch, each with its position added."""
    weights = graph.weights
    kernel, bias = weights[f"{PROJECTION}.weight"], weights[f"{PROJECTION}.bias"]
    width, *_, patch = kernel.shape
    patches = graph.op("Conv", "image", kernel, bias, strides=[patch, patch])
    patches = graph.op("Transpose", graph.op("Reshape", patches, np.array([width, -1])))

    trained = weights["embeddings.position_embeddings"][0]
    side = round((len(trained) - 1) ** 0.5)
    planes = trained[1:].T.reshape(width, side, side)
    resized = [cv2.resize(plane, grid[::-1], interpolation=cv2.INTER_CUBIC) for plane in planes]
    patches = graph.op("Add", patches, np.reshape(resized, (width, -1)).T)
    return graph.op("Concat", weights["embeddings.cls_token"][0] + trained[:1], patches, axis=0)


def _attention(graph: _Graph, x: str, layer: str, width: int) -> str:
    def heads(name: str, order: list[int]) -> str:
        projected = graph.linear(x, f"{layer}.attention.attention.{name}")
        split = graph.op("Reshape", projected, np.array([-1, width // HEAD_WIDTH, HEAD_WIDTH]))
        return graph.op("Transpose", split, perm=order)

    scores = graph.op("MatMul", heads("query", [1, 0, 2]), heads("key", [1, 2, 0]))
    shares = graph.op("Softmax", graph.op("Mul", scores, np.array(HEAD_WIDTH**-0.5, np.float32)))
    mixed = graph.op("Transpose", graph.op("MatMul", shares, heads("value", [1, 0, 2])), perm=[1, 0, 2])
    return graph.linear(graph.op("Reshape", mixed, np.array([-1, width])), f"{layer}.attention.output.dense")


def _perceptron(graph: _Graph, x: str, layer: str, _width: int) -> str:
    hidden = graph.linear(x, f"{layer}.mlp.fc1")
    # GELU spelled out: the operator of that name needs a newer runtime than a Jetson has.
    gate = graph.op("Erf", graph.op("Div", hidden, np.array(2**0.5, np.float32)))
    gated = graph.op("Mul", hidden, graph.op("Add", gate, np.array(1, np.float32)))
    return graph.linear(graph.op("Mul", gated, np.array(0.5, np.float32)), f"{layer}.mlp.fc2")
