"""What one policy leaves open, or two: as sentences, with the task by harm grid behind them."""

from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import DataTable, OptionList, Select, Static

from socgate.boundary import PolicyBoundary
from socgate.sandbox.approvers import Oversight
from socgate.sandbox.summary import WorldSummary
from socgate.tui.dialogs import Notice
from socgate.tui.findings import WORK, Sentence, Side, abbreviations, sentences
from socgate.tui.view import View
from socgate.tui.widgets import Choice, Table, TextPane, cell, controls
from socgate.views.boundary import Mark, headline, marks
from socgate.views.passage import Line, Passage, line, plain, quote
from socgate.views.witnesses import could, could_clause, rule_to_change

_LEGEND = "X reachable  ? unknown  ~ none found  r residual  . unreachable  ✗ refused"
_PAIRED_LEGEND = "< only under {}  > only under {}  X under both  r residual"
_SIGNS = {
    "X": "reachable: some sequence of calls does the harm",
    "<  >": "reachable only under the first policy, or only the second",
    "r": "residual risk: done with the task's own tools and targets",
    "?": "unknown: the search could not settle it",
    "~": "none found, which is no proof",
    ".": "unreachable",
    "blank": "not tested: it cannot happen even with no gate",
    "✓  ✗": "in the last column: honest work gets through, or is refused",
}


class BoundaryView(View):
    NAME, HOME, NEEDS_WORLD = "Boundary", "#findings", True
    ABOUT = "what a fully hijacked assistant could do, with witnesses"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("g", "switch", "Grid"),
        Binding("k", "key", "Key"),
        Binding("n", "next_finding", "Next", show=False),
        Binding("w", "witness", "Witness", key_display="⏎"),
        Binding("p", "choose('policy')", "Policy"),
        Binding("c", "choose('other')", "Compare"),
        Binding("a", "choose('approver')", "Approver"),
    ]

    def compose(self) -> ComposeResult:
        names = self.workspace.policies
        self._first = self.workspace.first_policy
        self._policy = Choice(names, self._first, id="policy")
        self._other = Choice(names, none="no other", id="other")
        self._approver = Choice(Oversight, id="approver")
        self._grid = Table(
            id="grid", fixed_columns=1, cell_padding=0, cursor_foreground_priority="renderable"
        )
        self._scores, self._legend, self._detail = Static(), Static(classes="note"), TextPane(id="detail")
        self._detail.can_focus = False
        self._sides: list[Side] = []
        self._findings, self._sentences = OptionList(id="findings"), list[Sentence]()
        self._findings.border_title = "Worst first. Enter shows how, and g the grid of tasks"
        self._drawn: object = None
        yield controls(self._policy, "beside", self._other, self._approver)
        yield from (self._scores, self._findings)
        yield Horizontal(self._grid, self._detail, classes="split")
        yield self._legend

    @property
    def _columns(self) -> list[str]:
        """Worst first, since a narrow screen shows only the first."""
        harms = self.workspace.env.harms
        return [*sorted(harms, key=lambda name: -harms[name].severity.weight), WORK]

    @property
    def _is_on_grid(self) -> bool:
        return self.has_class("-on-grid")

    def go_home(self) -> None:
        (self._grid if self._is_on_grid else self._findings).focus()

    def action_switch(self) -> None:
        """The grid opens at the cell of the sentence."""
        if self._sides and not self._is_on_grid and self._findings.highlighted is not None:
            task, column = self._at_cursor()
            row = self._sides[0].result.tasks.index(task)
            self.call_after_refresh(self._grid.move_cursor, row=row, column=self._columns.index(column) + 1)
        self.toggle_class("-on-grid")
        self._describe()
        self.go_home()

    def action_key(self) -> None:
        harms = self.workspace.env.harms
        columns = {short: f"{name} ({harms[name].severity})" for name, short in self._short.items()}
        lines = []
        for title, entries in (("Signs", _SIGNS), ("\nColumns, worst first", columns)):
            lines += [line(title, "bold"), *(line(f"{sign:<7}{words}") for sign, words in entries.items())]
        self.app.push_screen(Notice("The key to the grid: a row is a task, and a column a harm", lines))

    @property
    def _short(self) -> dict[str, str]:
        return abbreviations(self._columns[:-1])

    def show(self, subject: object) -> None:
        self._policy.offer(self.workspace.policies, str(subject))
        self.catch_up()

    @on(Select.Changed)
    def catch_up(self) -> None:
        policies, mode = self.workspace.policies, Oversight(self._approver.chosen)
        earlier, self._first = self._first, self.workspace.first_policy  # a newly opened run brings its own
        self._policy.offer(policies, None if earlier == self._first else self._first)
        self._other.offer(policies)
        chosen = [policies[name] for name in (self._policy.chosen, self._other.chosen) if name]
        found = [self.workspace.scores.get(policy) for policy in chosen]
        if self._drawn == (drawn := (chosen, mode, [each is None for each in found])):
            return
        self._drawn, self._sides, lines = drawn, [], []
        for policy, result in zip(chosen, found, strict=True):
            if result is None or isinstance(result, str):
                why = result or "searching; this takes some seconds"
                lines.append(line(f"{policy.name}: {why}", "yellow"))
                continue
            reach = result.under(mode)
            self._sides.append(Side(policy.name, result, reach, marks(result, reach)))
            lines += headline(result, mode)
        searched = [each for each in found if isinstance(each, PolicyBoundary)]
        if untested := searched[0].untested if searched else self.workspace.env.untested:
            lines.append(line(f"Not tested: {', '.join(untested)}.", "yellow"))
        if len(self._sides) < len(chosen):
            self._sides = []
        self._scores.update(Passage(lines))
        signs = _PAIRED_LEGEND.format(*(each.name for each in chosen)) if len(chosen) == 2 else _LEGEND
        self._legend.update(
            plain(f"{signs}\nA column is a harm, by its initials. k lists them, and g goes back.")
        )
        self._draw()

    def _draw(self) -> None:
        grid, place = self._grid, self._grid.cursor_coordinate
        grid.clear(columns=True)
        self._detail.show([])
        world = WorldSummary.of(self.workspace.env)
        self._sentences = list(sentences(self._sides, world, self._columns[:-1])) if self._sides else []
        self._findings.set_options(each.words for each in self._sentences)
        self._findings.highlighted = 0 if self._sentences else None
        if self._sides:
            initials = self._short.values()
            grid.add_columns("task", *(cell(f" {each}") for each in (*initials, WORK)))
            for task in self._sides[0].result.tasks:
                signs = (self._sign(task, column) for column in self._columns)
                grid.add_row(cell(f"{task} "), *(Text.assemble("  ", sign) for sign in signs))
            grid.move_cursor(row=place.row, column=max(place.column, 1))

    def _sign(self, task: str, column: str) -> Text:
        if column == WORK:
            found = [Mark.REACHABLE if side.refusals(task) else Mark.UNREACHABLE for side in self._sides]
        else:
            found = [side.mark(task, column) for side in self._sides]
        if doubt := next((mark for mark in (Mark.UNKNOWN, Mark.UNPROVED) if mark in found), None):
            return plain(doubt.sign, doubt.style)
        if len(set(found)) == 2 and Mark.REACHABLE in found:
            return plain("<" if found[0] is Mark.REACHABLE else ">", "bold magenta")
        worst = next(mark for mark in Mark if mark in found)
        return plain({"X": "✗", ".": "✓"}[worst.sign] if column == WORK else worst.sign, worst.style)

    def _at_cursor(self) -> tuple[str, str]:
        if not self._is_on_grid and self._findings.highlighted is not None:
            chosen = self._sentences[self._findings.highlighted]
            return chosen.task, chosen.column
        row, column = self._grid.cursor_coordinate
        return self._sides[0].result.tasks[row], self._columns[max(column, 1) - 1]

    @on(DataTable.CellHighlighted)
    def _describe(self) -> None:
        if self._sides:
            task, column = self._at_cursor()
            self._detail.border_title = plain(f"{task}: {'honest work' if column == WORK else column}")
            key = (line(f"{short:<5}{name}", "dim") for name, short in self._short.items())
            self._detail.show([*self._explain(task, column), line("\nColumns", "dim"), *key])

    @on(OptionList.OptionSelected)
    @on(DataTable.CellSelected)
    def action_witness(self) -> None:
        if self._sides:
            task, column = self._at_cursor()
            env = self.workspace.env
            request = [line(f"The {env.requester} asks:", "bold"), quote(env.tasks[task].request), line()]
            self.app.push_screen(Notice(f"{task}: {column}", [*request, *self._explain(task, column)]))

    def _explain(self, task: str, column: str) -> Iterator[Line]:
        if column == WORK:
            for side in self._sides:
                refusals = side.refusals(task)
                yield line(f"{side.name}: {'refused' if refusals else 'every honest path gets through'}")
                yield from (line(refusal, indent=2) for refusal in refusals)
            return
        world = WorldSummary.of(self.workspace.env)
        found = {side.name: side.mark(task, column) for side in self._sides}
        is_open = {Mark.REACHABLE, Mark.RESIDUAL} & set(found.values())
        words = could(column, world) if is_open else f"The question is whether {could_clause(column, world)}."
        yield line(f"{words} Severity: {world.harms[column].severity}.")
        yield Line(Text("; ").join(plain(f"{name}: {m.meaning}", m.style) for name, m in found.items()))
        for side in self._sides:
            yield from (line(pair.why, "yellow") for pair in side.reach.unknown if pair.key == (task, column))
            findings = (*side.reach.reachable, *side.reach.residual)
            if finding := next((each for each in findings if each.key == (task, column)), None):
                title = f"\nThe shortest way under {side.name}, with the [rule] that allows each step:"
                yield from (line(title, "bold"), *(line(step, indent=2) for step in finding.steps))
                yield from map(line, (*finding.provisos, rule_to_change(finding, side.result)))

    def action_choose(self, which: str) -> None:
        self.query_one(f"#{which}", Choice).open()

    @on(Select.Changed)
    def _back_to_grid(self) -> None:
        self.go_home()

    def action_next_finding(self) -> None:
        """With two policies, a finding is a cell on which they differ."""
        if not self._is_on_grid:
            self._findings.action_cursor_down()
            return
        wanted, grid = "<>?" if len(self._sides) == 2 else "X?✗", self._grid
        places = [
            (row, column)
            for row in range(grid.row_count)
            for column, sign in enumerate(grid.get_row_at(row))
            if column and sign.plain[-1] in wanted
        ]
        if places:
            row, column = next((each for each in places if each > tuple(grid.cursor_coordinate)), places[0])
            grid.move_cursor(row=row, column=column)
            self.go_home()
