"""A self-contained HTML page. It is built as a tree, so text can never become markup."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from matplotlib.figure import Figure

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff }
body { max-width: 1100px; margin: 2em auto; padding: 0 1em }
h1, p { overflow-wrap: anywhere } h1 { font-size: 1.5em } h2 { margin-top: 2em; border-bottom: 1px solid #ccc }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2em .7em; text-align: right; border-bottom: 1px solid #e4e4e4 }
th:nth-child(-n+2), td:nth-child(-n+2) { text-align: left }
img { max-width: 100% } figure { display: inline-block; width: 256px; margin: .3em .5em .3em 0; vertical-align: top }
figure img { width: 100% } figcaption, .note { font-size: 13px; color: #555 }
summary { cursor: pointer; margin: .4em 0 }
.warning { background: #fff3cd; padding: .5em .8em }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Part:
    def __init__(self, element: Element) -> None:
        self._element = element

    def add(self, tag: str, text: str = "", **attributes: str) -> Part:
        child = SubElement(
            self._element, tag, {name.strip("_").replace("_", "-"): each for name, each in attributes.items()}
        )
        child.text = text
        return Part(child)

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        table = self.add("table")
        for number, cells in enumerate(rows):
            row = table.add("tr")
            for cell in cells:
                row.add("td" if number else "th", cell)

    def chart(self, figure: Figure, description: str) -> None:
        figure.savefig(data := io.BytesIO(), format="png", dpi=100, bbox_inches="tight")
        self.add("img", src=_inline("png", data.getvalue()), alt=description)

    def pictures(self, captioned: Iterable[tuple[bytes, str]]) -> None:
        """JPEG files in a row. An empty one leaves only its caption."""
        row = self.add("div")
        for jpeg, caption in captioned:
            figure = row.add("figure")
            if jpeg:
                figure.add("img", src=_inline("jpeg", jpeg), alt=caption)
            figure.add("figcaption", caption)

    def folded(self, title: str, is_open: bool) -> Part:
        details = self.add("details", **({"open": ""} if is_open else {}))
        details.add("summary", title)
        return details


class Page(Part):
    def __init__(self, title: str) -> None:
        self._root = Element("html", lang="en")
        head = Part(self._root).add("head")
        head.add("meta", charset="utf-8")
        head.add("meta", http_equiv="Content-Security-Policy", content=POLICY)
        head.add("meta", name="viewport", content="width=device-width")
        head.add("title", title)
        head.add("style", STYLE)
        super().__init__(SubElement(self._root, "body"))
        self.add("h1", title)

    def save(self, path: Path) -> None:
        path.write_text(f"<!DOCTYPE html>{tostring(self._root, 'unicode', method='html')}", "utf-8", "replace")


def _inline(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
