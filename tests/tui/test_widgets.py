from driving import synchronous
from textual.app import App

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
