"""Small widgets that several views use."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from rich.text import Text
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, DataTable, Label, Select, Static
from textual.widgets.data_table import RowKey

from socgate.views.passage import Line, Passage, plain

T = TypeVar("T")
PAGE_ROWS = 80
_WIDEST_CELL = 120


def cell(words: object, style: str = "") -> Text:
    text = words if isinstance(words, Text) else plain(str(words).replace("\n", " "), style)
    text.truncate(_WIDEST_CELL, overflow="ellipsis")
    return text


def controls(*items: Widget | str) -> Horizontal:
    """A row of fields or buttons. A string is a label."""
    return Horizontal(*(Label(each) if isinstance(each, str) else each for each in items), classes="controls")


def buttons(actions: Mapping[str, Callable[[], object]], *beside: Widget) -> Horizontal:
    return controls(*(MouseButton(label, does) for label, does in actions.items()), *beside)


class MouseButton(Button, can_focus=False):
    """For the mouse. The keyboard has a key for each action, so Tab passes it by."""

    def __init__(self, label: str, does: Callable[[], object]) -> None:
        super().__init__(label, compact=True)
        self._does = does

    def on_button_pressed(self) -> None:
        self._does()


class Choice(Select[str]):
    """One of some names. With `none`, that word stands for no choice, whose value is ""."""

    def __init__(self, names: Iterable[str], value: str = "", *, none: str = "", id: str) -> None:
        self._none, self._names = none, list(names)
        options = self._labelled()
        self._initial = value if value in self._names else options[0][1]
        super().__init__(options, value=self._initial, allow_blank=False, compact=True, id=id)

    @property
    def chosen(self) -> str:
        """A Select has no value until it is mounted."""
        return self.value if isinstance(self.value, str) else self._initial

    def open(self) -> None:
        self.focus().action_show_overlay()

    def offer(self, names: Iterable[str], value: str | None = None) -> None:
        """Sends no message. The choice stays, if it is still on offer."""
        wanted, names = self.chosen if value is None else value, list(names)
        with self.prevent(Select.Changed):
            if names != self._names:
                self._names = names
                self.set_options(self._labelled())
            if wanted in names or (self._none and not wanted):
                self.value = wanted

    def _labelled(self) -> list[tuple[Text, str]]:
        nothing = [(plain(self._none, "dim"), "")] if self._none else []
        return nothing + [(cell(name), name) for name in self._names]


class TextPane(VerticalScroll):
    """A passage that scrolls."""

    def __init__(self, title: str = "", **options: Any) -> None:
        self._body = Static()
        super().__init__(self._body, **options)
        self.border_title = plain(title)

    def show(self, lines: Iterable[Line]) -> None:
        self._body.update(Passage(list(lines)))
        self.scroll_home(animate=False)


class Table(DataTable[Text]):
    """Textual measures new rows when idle. A frame that is painted before that would keep its cut cells."""

    def _update_dimensions(self, new_rows: Iterable[RowKey]) -> None:
        super()._update_dimensions(new_rows)
        self.notify_style_update()  # drops what was painted


class PagedTable(Table, Generic[T]):
    """Rows are fetched as the reader nears the end: a DataTable takes seconds over 100,000."""

    def __init__(self, head: Sequence[str], cells: Callable[[T], Sequence[object]]) -> None:
        super().__init__(cursor_type="row", cursor_foreground_priority="renderable")
        self.head, self.cells = head, cells
        self._items: list[T] = []
        self._fetch: Callable[[int, int], Sequence[T]] = lambda offset, limit: []
        self._is_complete = True

    @property
    def current(self) -> T | None:
        return self._items[self.cursor_row] if self._items else None

    def fill(self, fetch: Callable[[int, int], Sequence[T]]) -> None:
        """`fetch(offset, limit)` gives the rows' items."""
        self.clear(columns=True)
        self.add_columns(*map(cell, self.head))
        self._items, self._fetch = [], fetch
        self._add_page()

    def look_for_more(self) -> None:
        self._is_complete = False
        self._top_up()

    def on_data_table_row_highlighted(self) -> None:
        self._top_up()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._top_up()

    def _top_up(self) -> None:
        last_seen = max(self.cursor_row, self.scroll_y + self.size.height)
        if not self._is_complete and last_seen > len(self._items) - PAGE_ROWS / 4:
            self._add_page()

    def _add_page(self) -> None:
        page = self._fetch(len(self._items), PAGE_ROWS)
        self._is_complete = len(page) < PAGE_ROWS
        self._items += page
        self.add_rows([list(map(cell, self.cells(item))) for item in page])
