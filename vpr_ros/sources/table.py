"""Tables of numbers as people save them: any usual separator, a title above, empty rows, comments."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from vpr_ros.errors import SourceError

SEPARATORS = ("\t", ";", ",", "|", " ")
MOST_TITLE_LINES = 50
MOST_BYTES = 2**30


class Row(NamedTuple):
    origin: str
    cells: dict[str, str]

    def has(self, column: str) -> bool:
        return self.cells.get(column, "").lower() not in ("", "nan", "na", "n/a", "null", "none", "-", "#n/a")

    def number(self, column: str) -> float:
        text = self.cells.get(column, "")
        try:
            value = float(text.replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise SourceError(f"{self.origin}: {column} must be a plain number such as 1234.5, not {text[:40]!r}")
        return value


class Form(NamedTuple):
    columns_of: Callable[[list[str]], list[str] | None]  # Given a line's cells: the columns, if the table starts there.
    expected: str  # Completes "the file must ...".
    may_end_empty: bool = False  # Whether a row's last cell may be left out.


def named(cells: list[str], spellings: dict[str, str]) -> list[str]:
    """A header's columns, given each name's other spellings. Unknown ones are "", and a repeated one gives none."""
    known = {each.replace("_", ""): name for name, others in spellings.items() for each in (name, *others.split())}
    names = [known.get(re.sub(r"[\W_]", "", cell.lower()), "") for cell in cells]
    return names if len(set(names) - {""}) == len(names) - names.count("") else []


def read(path: Path, form: Form) -> Iterator[Row]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise SourceError(f"{path} is beyond the limit of {MOST_BYTES >> 30} GB for a table")
        with path.open(encoding="utf-8-sig") as file:
            yield from _rows(path, enumerate(file, 1), form)
    except UnicodeDecodeError as error:
        raise SourceError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from error
    except (OSError, csv.Error) as error:
        raise SourceError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", cell) is not None


def _rows(path: Path, lines: Iterator[tuple[int, str]], form: Form) -> Iterator[Row]:
    starts = (
        (number, line, separator, columns)
        for number, line in islice(lines, MOST_TITLE_LINES)
        for separator in SEPARATORS
        if (columns := form.columns_of(_cells(line.lstrip("#% "), separator)))
    )
    if (start := next(starts, None)) is None:
        raise SourceError(f"{path} must {form.expected}")
    first_number, first_line, separator, columns = start
    header = _cells(first_line.lstrip("#% "), separator)
    for number, line in chain([(first_number, first_line)], lines):
        cells = _cells(line, separator)
        if (
            not any(cells)
            or line.lstrip().startswith(("#", "%"))
            or (cells == header and not all(map(is_number, cells)))
        ):
            continue
        if any(cells[len(columns) :]) or len(cells) + form.may_end_empty < len(list(filter(None, header))):
            raise SourceError(f"{path}, line {number}: {len(cells)} values stand under {len(columns)} columns")
        if separator != ",":
            cells = [cell.replace(",", ".") if is_number(cell) else cell for cell in cells]
        yield Row(f"{path}, line {number}", dict(zip(columns, [*cells, ""], strict=False)))


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split() if separator == " " else next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]
