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
from vpr_ros.learning.drives import Drive
from vpr_ros.learning.learner import Learner
from vpr_ros.learning.lessons import Lesson, Lessons
from vpr_ros.localizer import Localizer

BACKLOG = 200  # Lessons. Further ones are dropped, so that stopping stays quick.
REST = 30.0  # Seconds without a lesson that end a drive.
PATIENCE = 4.0  # Seconds to wait for the last drive to be saved.
TRIES = 8


class Apprentice:
    def __init__(self, localizer: Localizer, name: str) -> None:
        self._localizer, self._lessons, route_map = localizer, Lessons(localizer.map), localizer.map
        context = multiprocessing.get_context("spawn")
        self._inbox, self._outbox = context.Queue(), context.Queue()
        self._inbox.cancel_join_thread()
        self._is_mourned, self._located, self._moved = False, localizer.located, time.monotonic()
        arguments = route_map.path, route_map.file.identity(), name, self._inbox, self._outbox
        self._process = context.Process(target=_learn, args=arguments)
        # Ctrl-C reaches the whole group of processes, and this one must outlast it to save the drive.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        self._process.start()
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def watch(self) -> None:
        """Call it after each frame."""
        if (located := self._localizer.located) is not self._located:
            self._located, self._moved = located, time.monotonic()
        self._send(self._lessons.rest() if time.monotonic() > self._moved + REST / 2 else self._lessons.after(located))

    def news(self) -> Iterator[Drive | VprError]:
        """The drives that have been saved, and what has ended the learning."""
        while not self._outbox.empty():
            yield self._outbox.get()
        if self._process.exitcode and not self._is_mourned:
            self._is_mourned = True
            yield VprError(f"the learning process has died with the code {self._process.exitcode}")

    def close(self) -> None:
        self._send(self._lessons.rest())
        self._inbox.put(None)
        self._process.join(PATIENCE)

    def _send(self, lessons: Iterator[Lesson]) -> None:
        for lesson in lessons:
            if self._inbox.qsize() < BACKLOG:
                self._inbox.put(lesson)


def _learn(path: Path, identity: tuple[int, bytes], name: str, inbox: Any, outbox: Any) -> None:
    os.nice(10)
    try:
        with closing(_when_free(partial(Learner, path, identity, name))) as learner:
            for lesson in _received(inbox):
                if drive := learner.add(lesson) if lesson else learner.save():
                    outbox.put(drive)
    except VprError as error:
        outbox.put(error)


def _when_free(start: Callable[[], Learner]) -> Learner:
    """The process before this one may still be saving its drive."""
    for _ in range(TRIES):
        with suppress(MapError):
            return start()
        time.sleep(1)
    return start()


def _received(inbox: Any) -> Iterator[Lesson | None]:
    """With None wherever a drive ends: after a rest, and when the localizer has stopped or died."""
    parent, heard = multiprocessing.parent_process(), time.monotonic()
    while parent and parent.is_alive():
        with suppress(queue.Empty):
            if (lesson := inbox.get(timeout=0.5)) is None:
                break
            heard = time.monotonic()
            yield lesson
        if time.monotonic() > heard + REST:
            yield None
    yield None
