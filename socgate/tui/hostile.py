"""Keeps hostile text inert where it cannot be handed over as `Text`: in the widgets that edit it."""

import re

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult

from socgate.text import inert, well_formed

_ESCAPE = re.compile(r"\\u\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\}")


class InertFilter(LineFilter):
    """The last thing that every line passes on its way to the terminal."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            each if inert(each.text) == each.text else Segment(_blotted(each.text), each.style)
            for each in segments
        ]


def _blotted(text: str) -> str:
    return "".join(char if inert(char) == char else "\ufffd" * cell_len(char) for char in text)


def spell_out(text: str) -> str:
    r"""Writes each hidden character as `\u{200b}`, which is also how a Cedar string spells it."""
    return "".join(char if inert(char) == char else f"\\u{{{ord(char):x}}}" for char in text)


def to_editor(payload: str) -> str:
    return spell_out(_ESCAPE.sub(lambda found: r"\u{5c}" + found[0][1:], payload))


def from_editor(text: str) -> str:
    return well_formed(_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text))


class Editor(TextArea):
    """Hidden characters are spelled out as they are typed or pasted."""

    def edit(self, edit: Edit) -> EditResult:
        # Most terminals paste a line's end as a lone carriage return.
        edit.text = spell_out(re.sub(r"\r\n?", "\n", edit.text))
        return super().edit(edit)

    def swap(self, text: str) -> None:
        """Unlike loading it, this can be undone."""
        self.history.checkpoint()
        self.replace(text, (0, 0), self.document.end)
        self.move_cursor((0, 0))
