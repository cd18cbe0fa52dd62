"""Frames in, keyframes out."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike

from vpr_ros import images
from vpr_ros.arrays import Image
from vpr_ros.descriptors.registry import DescriptorSpec
from vpr_ros.errors import MapError
from vpr_ros.frontend.describer import Describer, preprocess
from vpr_ros.frontend.view_selection import ViewSelector
from vpr_ros.loops import online
from vpr_ros.paths import expanded
from vpr_ros.poses.reading import Reading
from vpr_ros.route.derived import derive
from vpr_ros.route.recording import Recording
from vpr_ros.settings import MapperSettings
from vpr_ros.storage.file import Header
from vpr_ros.storage.writer import Keyframe, MapWriter


class Mapper:
    """Records a route. Use it in a `with` block, or call `close`."""

    def __init__(self, path: str | PathLike[str], settings: MapperSettings | None = None) -> None:
        self.settings = settings = settings or MapperSettings()
        self._writer = MapWriter(expanded(path).resolve(), derive, settings.overwrite, settings.append)
        with ExitStack() as on_failure:
            on_failure.callback(self._writer.close, derive=False)
            self.recording = Recording(self._writer, settings.route)
            self._describer = _describer(self._header, settings)
            self._loop_detector = online.OnlineLoopDetector(*self.recording.so_far(online.FIRST))
            on_failure.pop_all()
        self._selector = ViewSelector()
        self._next_frame = self._linked_at = 0
        self.loops: list[tuple[int, int]] = []  # For each return to a place, a keyframe and the earlier one there.
        self.is_circuit = False  # Whether the route was closed when it was last saved.

    def add(self, image: Image | Sequence[Image], stamp: float, frame: int | None = None) -> int | None:
        """Offer a BGR or grey image, taken at `stamp` seconds. Returns its index if it became a keyframe.

        `frame` is its number in the recording, by default one more than the last.
        """
        frame = self._next_frame if frame is None else frame
        self._next_frame = frame + 1
        seen = images.checked_frame(image, stamp, len(self._header.sizes) if self._header else None)
        preprocessed = preprocess(self._describer.masked(seen))
        if not self._selector.is_new(preprocessed, stamp):
            return None
        grids = self._describer.describe(preprocessed)
        header = self._header or Header.of(self._describer.spec, grids, [list(each.shape[1::-1]) for each in seen])
        jpegs = [images.picture(each) for each in seen] if self.settings.pictures else []
        index = self.recording.add_keyframe(header, Keyframe(int(frame), float(stamp), grids, jpegs))
        self._selector.accept(preprocessed)
        if loop := self._loop_detector.add(index, preprocessed.cells):
            self.loops.append(loop)
        return index

    def add_pose(self, reading: Reading) -> None:
        """Tell where the robot was at some stamp, before or after the images around it."""
        self.recording.add_pose(reading)

    def add_waypoint(self, name: str) -> int:
        """Name the place where the robot is, and return its keyframe's index."""
        return self.recording.add_waypoint(name)

    @property
    def keyframes(self) -> int:
        return self.recording.count

    @property
    def loops_remark(self) -> str:
        """What to tell the user once the map is saved."""
        if self.is_circuit:
            doubt = " unless its poses say otherwise" * self.recording.has_poses
            return f"The route comes back to its start, and is saved as a circuit{doubt}."
        return "The route seems to pass a place twice; `vpr loops` finds and links such places." * bool(self.loops)

    def save(self) -> None:
        """Complete the map as it stands, and go on recording."""
        self._close_circuit()
        self._writer.commit()

    def close(self) -> None:
        """Complete the map. Without a keyframe there is none."""
        try:
            self.recording.store_poses(is_last=True)
            self._close_circuit()
        finally:
            self._writer.close()

    def __enter__(self) -> Mapper:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _close_circuit(self) -> None:
        if self.recording.added > self._linked_at and (links := self._loop_detector.circuit()):
            self._writer.add_links(links)
            self.is_circuit, self._linked_at = True, self.recording.added

    @property
    def _header(self) -> Header | None:
        return self._writer.file.header if self._writer.file else None


def _describer(continued: Header | None, settings: MapperSettings) -> Describer:
    wanted = DescriptorSpec.named(settings.descriptor)
    if continued is None:
        return Describer(wanted, settings)
    if settings.descriptor and wanted.preset != continued.descriptor.preset:
        raise MapError(
            f"the map is described with {continued.descriptor.preset}, so {wanted.preset} cannot continue it"
        )
    describer = Describer(
        replace(continued.descriptor, weights=wanted.weights or continued.descriptor.weights), settings
    )
    if describer.spec.mask != continued.descriptor.mask:
        raise MapError("a map cannot be continued with another mask than its own; leave out ignore")
    return describer
