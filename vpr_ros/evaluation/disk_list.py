"""A list on disk, so that memory stays flat however long a recording is."""

from __future__ import annotations

import pickle
import tempfile
from pathlib import Path
from typing import Generic, TypeVar

Item = TypeVar("Item")


class DiskList(Generic[Item]):
    """The file has no name, so nobody else's pickles can get into it."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._starts = [0]

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> Item:
        self._file.seek(self._starts[number])
        item: Item = pickle.load(self._file)
        return item

    def append(self, item: Item) -> None:
        self._file.seek(self._starts[-1])
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._starts.append(self._file.tell())
