"""A rigid pose in three dimensions. Each frame and TF message composes several, which SciPy does 20 times slower."""

from __future__ import annotations

import math
from typing import NamedTuple


class Pose(NamedTuple):
    """A position in metres and a unit quaternion, in the order of a TUM file."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    qx: float = 0.0
    qy: float = 0.0
    qz: float = 0.0
    qw: float = 1.0

    @classmethod
    def planar(cls, x: float, y: float, yaw: float, z: float = 0.0) -> Pose:
        return cls(x, y, z, 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))

    @property
    def yaw(self) -> float:
        *_, x, y, z, w = self
        return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))

    def distance_to(self, other: Pose) -> float:
        return math.dist(self[:3], other[:3])

    def __matmul__(self, other: Pose) -> Pose:
        """`other`, given relative to this pose, in the frame that this pose is given in."""
        rotated = _product(_product(self[3:], (*other[:3], 0.0)), _conjugate(self[3:]))
        return Pose(self.x + rotated[0], self.y + rotated[1], self.z + rotated[2], *_product(self[3:], other[3:]))

    def inverse(self) -> Pose:
        return Pose(0.0, 0.0, 0.0, *_conjugate(self[3:])) @ Pose(-self.x, -self.y, -self.z)

    def towards(self, other: Pose, share: float) -> Pose:
        """The pose `share` of the way to another, turning evenly and the short way round."""
        *axis, cosine = _product(_conjugate(self[3:]), other[3:])
        sine = math.hypot(*axis)
        half_angle = share * math.atan2(math.copysign(sine, cosine), abs(cosine))
        turn = (*(part * math.sin(half_angle) / (sine or 1) for part in axis), math.cos(half_angle))
        x, y, z = (start + share * (end - start) for start, end in zip(self[:3], other[:3], strict=True))
        return Pose(x, y, z, *_product(self[3:], turn))

    def normalized(self) -> Pose:
        """With a quaternion of length one. An unset quaternion, all zeros, becomes no rotation."""
        length = math.hypot(*self[3:])
        return Pose(*self[:3], *(part / length for part in self[3:])) if length else Pose(*self[:3])


def _product(first: tuple[float, ...], second: tuple[float, ...]) -> tuple[float, float, float, float]:
    (a, b, c, d), (x, y, z, w) = first, second
    return (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )


def _conjugate(rotation: tuple[float, ...]) -> tuple[float, float, float, float]:
    x, y, z, w = rotation
    return -x, -y, -z, w
