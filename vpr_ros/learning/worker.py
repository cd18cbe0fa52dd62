"""Learn in a process of its own, so that a localizer waits neither for the work nor for Python's lock."""

from __future__ import annotations

import multiprocessing
import os
import queue
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from vpr_ros.errors import MapError, VprError
from vpr_ros.learning.selection import MapUpdate, UpdateSelector
from vpr_ros.learning.updater import MapUpdater
from vpr_ros.localizer import NewView
from vpr_ros.route.route_map import RouteMap
from vpr_ros.storage.file import Identity, LearnedDrive

BACKLOG = 200  # Updates. Further ones are dropped, so that stopping stays quick.
REST = 30.0  # Seconds without an update that end a drive.
PATIENCE = 4.0  # Seconds to wait for the last drive to be saved.
TRIES = 8


class UpdateWorker:
    def __init__(self, route_map: RouteMap, name: str) -> None:
        self._selector, context = UpdateSelector(route_map), multiprocessing.get_context("spawn")
        self._inbox, self._outbox = context.Queue(), context.Queue()
        self._inbox.cancel_join_thread()
        self._has_reported_death, self._moved = False, time.monotonic()
        arguments = route_map.path, route_map.file.identity(), name, self._inbox, self._outbox
        self._process = context.Process(target=_learn, args=arguments)
        # Ctrl-C reaches the whole group of processes, and this one must outlast it to save the drive.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        self._process.start()
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def offer(self, view: NewView | None) -> None:
        """Call it after each frame."""
        self._moved = time.monotonic() if view else self._moved
        self._send(self._selector.rest() if time.monotonic() > self._moved + REST / 2 else self._selector.after(view))

    def news(self) -> Iterator[LearnedDrive | VprError]:
        """The drives that have been saved, and what has ended the learning."""
        while not self._outbox.empty():
            yield self._outbox.get()
        if self._process.exitcode and not self._has_reported_death:
            self._has_reported_death = True
            yield VprError(f"the learning process has died with the code {self._process.exitcode}")

    def close(self) -> None:
        self._send(self._selector.rest())
        self._inbox.put(None)
        self._process.join(PATIENCE)

    def _send(self, updates: Iterator[MapUpdate]) -> None:
        for update in updates:
            if self._inbox.qsize() < BACKLOG:
                self._inbox.put(update)


def _learn(path: Path, identity: Identity, name: str, inbox: Any, outbox: Any) -> None:
    os.nice(10)
    try:
        with closing(_when_free(partial(MapUpdater, path, identity, name))) as updater:
            for update in _received(inbox):
                if drive := updater.add(update) if update else updater.save():
                    outbox.put(drive)
    except VprError as error:
        outbox.put(error)


def _when_free(start: Callable[[], MapUpdater]) -> MapUpdater:
    """The process before this one may still be saving its drive."""
    for _ in range(TRIES):
        with suppress(MapError):
            return start()
        time.sleep(1)
    return start()


def _received(inbox: Any) -> Iterator[MapUpdate | None]:
    """With None wherever a drive ends: after a rest, and when the localizer has stopped or died."""
    parent, heard = multiprocessing.parent_process(), time.monotonic()
    while parent and parent.is_alive():
        with suppress(queue.Empty):
            if (update := inbox.get(timeout=0.5)) is None:
                break
            heard = time.monotonic()
            yield update
        if time.monotonic() > heard + REST:
            yield None
    yield None
