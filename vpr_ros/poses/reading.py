"""One measured pose, whatever measured it, and the frame that it is in."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from vpr_ros.errors import PoseError
from vpr_ros.poses.pose import Pose

EQUATOR_RADIUS, ECCENTRICITY_SQUARED = 6_378_137.0, 6.69437999014e-3  # WGS 84.
USUAL_GPS_SPREAD = 3.0
FARTHEST = 1e8  # Metres: beyond any place on Earth in any frame.


class Fix(NamedTuple):
    """A place on Earth, in degrees and metres."""

    latitude: float
    longitude: float
    altitude: float = 0.0

    def on_earth(self) -> Pose:
        """The east-north-up frame at this place, in the Earth-centred frame of REP 105."""
        north, east = math.radians(self.latitude), math.radians(self.longitude)
        radius = EQUATOR_RADIUS / math.sqrt(1 - ECCENTRICITY_SQUARED * math.sin(north) ** 2)
        from_axis = (radius + self.altitude) * math.cos(north)
        z = (radius * (1 - ECCENTRICITY_SQUARED) + self.altitude) * math.sin(north)
        place = Pose.planar(from_axis * math.cos(east), from_axis * math.sin(east), east + math.pi / 2, z)
        tilt = (math.pi / 2 - north) / 2
        return place @ Pose(qx=math.sin(tilt), qw=math.cos(tilt))


@dataclass(frozen=True)
class PoseFrame:
    """A named frame, or east-north-up at a GPS datum."""

    name: str = ""
    is_fixed: bool = False  # The same in every recording, as a map is and odometry is not.
    datum: Fix | None = None

    def __str__(self) -> str:
        if self.datum:
            return "GPS, datum {:.7f} {:.7f} {:.1f} m".format(*self.datum)
        return f"{self.name or 'an unnamed frame'}{'' if self.is_fixed else ' (of one recording)'}"


@dataclass(frozen=True)
class Reading:
    """The robot's pose at a stamp, and its standard deviation in metres if that is known."""

    stamp: float
    pose: Pose
    frame: PoseFrame = PoseFrame()
    spread: float = 0.0

    def __post_init__(self) -> None:
        if not math.isfinite(self.stamp + self.spread) or not all(abs(part) < FARTHEST for part in self.pose):
            raise PoseError(f"a pose must be finite, not {tuple(self.pose)} at {self.stamp}")
        object.__setattr__(self, "pose", Pose(*map(float, self.pose)).normalized())
        object.__setattr__(self, "spread", float(self.spread))

    @classmethod
    def gps(cls, stamp: float, fix: Fix, spread: float = 0.0) -> Reading:
        """A fix is the origin of a frame of its own, until the mapper moves it to the map's datum."""
        if not (abs(fix.latitude) <= 90 and abs(fix.longitude) <= 360 and abs(fix.altitude) < FARTHEST):
            raise PoseError(f"latitude {fix.latitude} and longitude {fix.longitude} are no place on Earth")
        return cls(stamp, Pose(), PoseFrame(is_fixed=True, datum=Fix(*map(float, fix))), spread or USUAL_GPS_SPREAD)
