"""Follow a chain of TF links. A bag must be read without ROS, so tf2 cannot do it."""

from __future__ import annotations

from vpr_ros.poses.pose import Pose
from vpr_ros.poses.track import PoseBuffer

HELD = 2.5  # Seconds for which an upper link, such as a localizer's correction, is taken to hold.
MOST_FRAMES = 5000


class Chain:
    """The pose of the frame `child` in the frame `parent`, which is above it in the tree."""

    def __init__(self, parent: str, child: str) -> None:
        self._parent, self._child = parent.lstrip("/"), child.lstrip("/")
        self._parents: dict[str, str] = {}
        self._tracks: dict[str, PoseBuffer] = {}
        self._newest: dict[str, tuple[float | None, Pose]] = {}  # A static link has no stamp.

    def add(self, parent: str, child: str, stamp: float, pose: Pose, is_static: bool) -> Pose | None:
        """Take one link. If it is the lowest moving link of a whole chain, return the chain's pose at its stamp."""
        child = child.lstrip("/")
        self._parents[child], self._newest[child] = parent.lstrip("/"), (None if is_static else stamp, pose)
        if len(self._parents) > MOST_FRAMES:  # A detector may name a new frame for each thing that it sees.
            for name in [name for name, (at, _) in self._newest.items() if at is not None and abs(stamp - at) > HELD]:
                del self._parents[name], self._newest[name]
        links = self._links()
        if is_static or child not in links:
            return None
        self._tracks.setdefault(child, PoseBuffer()).add(stamp, pose)
        if child != next((link for link in links if self._newest[link][0] is not None), None):
            return None
        total = Pose()
        for link in links:
            if (step := self._at(link, stamp)) is None:
                return None
            total = step @ total
        return total

    def _links(self) -> list[str]:
        """The frames from the child up to just below the parent; none if they are not connected."""
        links = [self._child]
        while (above := self._parents.get(links[-1])) != self._parent:
            if above is None or above in links:
                return []
            links.append(above)
        return links

    def _at(self, link: str, stamp: float) -> Pose | None:
        newest_stamp, newest = self._newest[link]
        if newest_stamp is None:
            return newest
        interpolated = self._tracks[link].at(stamp) if link in self._tracks else None
        return interpolated or (newest if abs(stamp - newest_stamp) <= HELD else None)
