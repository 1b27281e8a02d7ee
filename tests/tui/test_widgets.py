import pytest
from driving import synchronous
from textual.app import App
from textual.events import Paste

from socgate.tui.hostile import Editor, from_editor
from socgate.tui.widgets import PagedTable


@synchronous
async def test_a_table_painted_before_its_rows_were_measured_ends_up_whole():
    table = PagedTable(("a", "b"), lambda word: (word, word.upper()))
    table.styles.height = 10  # a resize would also repaint it
    async with App().run_test() as pilot:
        await pilot.app.mount(table)
        await pilot.pause()
        table.fill(lambda offset, limit: ["resisted"][offset:])
        table.render_line(1)  # as a frame may be, on a busy machine
        await pilot.pause()
        assert table.render_line(1).text.split() == ["resisted", "RESISTED"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@synchronous
async def test_pasted_lines_stay_lines_however_the_terminal_ends_them(ending):
    editor = Editor()
    async with App().run_test() as pilot:
        await pilot.app.mount(editor)
        editor.focus()
        await pilot.pause()
        pilot.app.post_message(Paste(f"// a comment{ending}forbid\u200b"))
        await pilot.pause()
        assert editor.text == "// a comment\nforbid\\u{200b}"
        assert from_editor(editor.text) == "// a comment\nforbid\u200b"
