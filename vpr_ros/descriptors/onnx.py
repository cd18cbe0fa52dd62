"""A user's own global descriptor, such as CosPlace or BoQ, from an ONNX file."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors import grids, runtime
from vpr_ros.descriptors.contract import Descriptor, Extractor, NetworkOptions
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded

FREE_SIDE = 224  # For a network that takes any size. A multiple of the usual patch sizes, 14, 16 and 32.
MOST_VALUES = 65_536


def load(network: NetworkOptions) -> Extractor:
    path = expanded(network.weights)
    if not path.is_file():
        raise VprError(f"there is no network at {path}; if it has moved, name it with the setting weights")
    fingerprint, session = runtime.fingerprint(path, network.fingerprint), runtime.session(path, network)
    inputs = session.get_inputs()
    sizes = [size if isinstance(size, int) else None for size in inputs[0].shape] if len(inputs) == 1 else []
    if len(sizes) != 4 or sizes[1] not in (3, None) or inputs[0].type != "tensor(float)":
        found = ", ".join(f"{each.type} {each.shape}" for each in inputs)
        raise VprError(f"{path} must take one float image of shape [1, 3, height, width], not {found}")
    size = sizes[3] or FREE_SIDE, sizes[2] or FREE_SIDE

    def describe(image: Image) -> Floats:
        vector = session.run(None, {inputs[0].name: runtime.tensor(image, *size)})[0]
        return grids.unit(np.nan_to_num(vector.astype(np.float32), posinf=0, neginf=0).reshape(1, 1, -1))

    try:
        length = describe(np.zeros((1, 1), np.uint8)).size
    except Exception as error:
        raise VprError(f"{path} fails on an image of {size}: {str(error).splitlines()[0]}") from error
    if not 1 < length <= MOST_VALUES:
        raise VprError(f"{path} must give a vector of 2 to {MOST_VALUES} values, not {length}")
    return Extractor(describe, fingerprint)


DESCRIPTOR = Descriptor(load, resolution=(960, 720))
