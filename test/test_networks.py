"""The descriptors that run a network."""

import shutil

import numpy as np
import pytest
from scenes import assert_follows, run, write_folder

from vpr_ros import Localizer, LocalizerSettings, RouteMap, VprError

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
safetensors = pytest.importorskip("safetensors.numpy")
hub = pytest.importorskip("huggingface_hub")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="module")
def weights():
    return hub.hf_hub_download("facebook/dinov2-small", "model.safetensors")


def pooling_network(path, cell, channels=3):
    """A global descriptor: the mean colours of a grid."""
    helper, float_type = onnx.helper, onnx.TensorProto.FLOAT
    pool = helper.make_node("AveragePool", ["image"], ["cells"], kernel_shape=[cell] * 2, strides=[cell] * 2)
    ports = [
        [helper.make_tensor_value_info(name, float_type, shape)]
        for name, shape in (("image", ["n", channels, 64, 64]), ("cells", None))
    ]
    onnx.save(
        helper.make_model(
            helper.make_graph([pool], "pool", *ports), opset_imports=[helper.make_opsetid("", 17)], ir_version=8
        ),
        path,
    )
    return str(path)


@pytest.mark.parametrize("descriptor", ["dino", "fused"])
def test_a_map_described_anew_follows_the_night_and_no_other_street(vpr, map_path, town, tmp_path, descriptor):
    assert vpr("map", map_path, "-o", tmp_path / "new.vprmap", "--descriptor", descriptor)[0] == 0
    route_map = RouteMap.open(tmp_path / "new.vprmap")
    assert_follows(run(Localizer(route_map), town.night), town.night, 0.85)
    assert not any(m.is_tracking for m in run(Localizer(route_map), town.elsewhere))


def test_converted_weights_work_without_their_folder_and_others_are_refused(weights, town, tmp_path):
    (tmp_path / "own").mkdir()
    shutil.copy(weights, tmp_path / "own" / "model.safetensors")
    path = town.record(tmp_path / "a.vprmap", town.teach_run[:40], descriptor="fused", weights=str(tmp_path / "own"))
    (tmp_path / "own" / "model.safetensors").unlink()
    assert run(Localizer(RouteMap.open(path)), town.teach_run[10:20])[-1].is_tracking

    safetensors.save_file({"other": np.zeros(3)}, tmp_path / "own" / "model.safetensors")
    with pytest.raises(VprError, match="other weights"):
        Localizer(RouteMap.open(path), LocalizerSettings(weights=str(tmp_path / "own")))
    with pytest.raises(VprError, match="does not hold DINOv2"):
        town.record(tmp_path / "b.vprmap", [], descriptor="dino", weights=str(tmp_path / "own"))


def test_integer_arithmetic_gives_nearly_the_same_tokens(weights, town):
    from vpr_ros.descriptors import dino_graph, grids, runtime

    image, tensors = {"image": runtime.tensor(town.teach_run[0].image, 168, 98)}, safetensors.load_file(weights)
    models = (dino_graph.build(tensors, (7, 12), 8, integers).SerializeToString() for integers in (False, True))
    exact, quick = (grids.unit(onnxruntime.InferenceSession(model).run(None, image)[0]) for model in models)
    assert np.mean(np.sum(exact * quick, axis=1)) > 0.95


def test_a_network_of_the_users_own(vpr, town, tmp_path):
    network, day = pooling_network(tmp_path / "own.onnx", 4), write_folder(tmp_path / "day", town.teach_run[:100])
    assert vpr("map", day, "-o", tmp_path / "a.vprmap", "--descriptor", network)[0] == 0
    shots = town.drive(np.arange(3, 18, 0.3))
    matches = run(Localizer(RouteMap.open(tmp_path / "a.vprmap")), shots)
    assert (
        np.mean([m.is_tracking and abs(0.2 * m.ref_frame - s.along) < 1 for m, s in zip(matches, shots, strict=True)])
        > 0.7
    )

    assert "has no provider 'abacus'" in vpr("localize", tmp_path / "a.vprmap", day, "--provider", "abacus")[2]
    pooling_network(network, 8)
    assert "other weights" in vpr("localize", tmp_path / "a.vprmap", day)[2]
    pooling_network(network, 8, channels=1)
    assert "must take one float image" in vpr("map", day, "-o", tmp_path / "b.vprmap", "--descriptor", network)[2]
    (tmp_path / "own.onnx").write_text("no network")
    assert "cannot load" in vpr("map", day, "-o", tmp_path / "b.vprmap", "--descriptor", network)[2]
