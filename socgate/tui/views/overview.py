"""Policies side by side, and a map of what can go wrong."""

from collections.abc import Iterator, Sequence
from typing import get_args

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import DataTable, OptionList, Static

from socgate.boundary import PolicyBoundary
from socgate.errors import ERROR_BUDGET
from socgate.runs.rates import RateRow
from socgate.sandbox import Severity
from socgate.sandbox.approvers import Oversight
from socgate.sandbox.threats import Property, Stage, Threat
from socgate.tui.first_screen import FirstScreen, Scoreboard, Styled
from socgate.tui.view import OpenView, View
from socgate.tui.widgets import Table, TextPane, cell
from socgate.views.boundary import FIGURES, figures, rank
from socgate.views.passage import line, plain
from socgate.views.wording import counted

_STAGES, _PROPERTIES = get_args(Stage), get_args(Property)
_BAR_CELLS = 12
_BESIDE_A_RUN = ("worst harm", "safe tasks", "residual")


class OverviewView(View):
    NAME, HOME = "Overview", "#policies"
    ABOUT = "policies side by side, and a map of threats"

    def compose(self) -> ComposeResult:
        self._policies = Table(id="policies", cursor_type="row", cursor_foreground_priority="renderable")
        self._map, self._leads, self._status = Table(id="map"), OptionList(), Static(classes="note")
        self._map.border_title = "Threats, by stage and by property broken"
        self._leads.border_title = "Enter opens the cases or the probe"
        self._threats: list[Threat] | None = None
        self._names: list[str] = []
        self._first_screen = FirstScreen(self.workspace)
        self._threat = TextPane(id="threat")
        self._threat.can_focus = False
        yield from (self._policies, self._status, self._map)
        yield Horizontal(self._leads, self._threat, classes="split")

    def on_resize(self) -> None:
        self.catch_up()

    def catch_up(self) -> None:
        workspace, table, width = self.workspace, self._policies, self.size.width
        board = (None if workspace.is_loaded else self._first_screen.get(width)) or self._scoreboard()
        if workspace.is_loaded and all(isinstance(self._boundary(n), PolicyBoundary) for n in board.names):
            self._first_screen.put(width, board)
        names, place = board.names, table.cursor_row
        if names != self._names and 0 < place < len(self._names) and self._names[place] in names:
            place = names.index(self._names[place])
        self._names = names
        table.clear(columns=True).add_columns(*board.head)
        table.add_rows([each.text for each in row] for row in board.rows)
        table.move_cursor(row=place)
        self._status.update(Text("\n").join(each.text for each in board.remarks))
        world = workspace.world_summary
        place_name = f" in {world.name}" if world and world.name else ""
        table.border_title = plain(f"Policies{place_name}: Enter opens one's boundary")
        if (threats := world.threats if world else []) != self._threats:
            self._threats = threats
            self._draw_map()

    def _scoreboard(self) -> Scoreboard:
        workspace, run, played = self.workspace, self.workspace.run, self._played()
        arms: list[tuple[str, RateRow | None]] = [(run.policy_of(row), row) for row in played if run]
        arms += [(name, None) for name in workspace.policies if name not in dict(arms)]
        found = {name: self._boundary(name) for name, _ in arms}
        ranks = {name: rank(each) for name, each in found.items() if isinstance(each, PolicyBoundary)}
        is_ranked = not played or bool(run and run.sample)
        if is_ranked and len(ranks) == len(found):  # rows move only once, when the last search ends
            arms.sort(key=lambda arm: ranks[arm[0]])
        shown = _BESIDE_A_RUN if played and self.size.width < 120 else FIGURES
        rate = "SAMPLE harm rate" if run and run.sample else "harm rate (95%)"
        doubts = ("left out",) if self.size.width < 120 else ("errors", "unjudged")
        live = (rate, *doubts) if played else ()
        rows = [
            [cell(row.arm if row else name, "bold"), *self._scores(found[name], shown)]
            + (self._live(row) if played else [])
            for name, row in arms
        ]
        names = [name for name, _ in arms]
        return Scoreboard(
            names=names,
            head=["policy", *shown, *live],
            rows=[list(map(Styled.of, row)) for row in rows],
            remarks=list(map(Styled.of, self._remarks(names))),
        )

    def _played(self) -> list[RateRow]:
        """A sample's rates stand beside a policy only while both are of the same text and world."""
        workspace, run = self.workspace, self.workspace.run
        if run is None:
            return []
        return [row for row in run.rows if not run.sample or workspace.has_played(run.policy_of(row))]

    def _draw_map(self) -> None:
        self._map.clear(columns=True).add_columns(*_PROPERTIES)
        for stage in _STAGES:
            counts = (len(self._threats_at(stage, broken)) for broken in _PROPERTIES)
            # Until a world is loaded, no threat is known. That is not to say that there is none.
            cells = (cell(counted(n, "threat") if self._threats else "") for n in counts)
            self._map.add_row(*cells, label=stage)
        self._map.move_cursor(row=_STAGES.index("inference"), column=_PROPERTIES.index("integrity"))
        self._list_threats()

    def _boundary(self, name: str) -> PolicyBoundary | Text:
        """The result, or the words that stand in its place."""
        policy = self.workspace.policies.get(name)
        found = self.workspace.scores.get(policy) if policy else None
        if self.workspace.world_notice or isinstance(found, str):
            return cell("not scored", "yellow")
        return found or cell("searching", "dim")

    def _scores(self, found: PolicyBoundary | Text, shown: Sequence[str]) -> list[Text]:
        if isinstance(found, Text):
            return [found, *(cell("") for _ in shown[1:])]
        cells = {name: cell(words) for name, words in figures(found, Oversight.UNATTENDED).items()}
        if found.worst_harm is Severity.CRITICAL:
            cells["worst harm"].stylize("red")
        if found.score is not None and self.size.width >= 140:
            full = int(found.score * _BAR_CELLS)
            cells["score"].append_tokens([(" " + "━" * full, "blue"), ("╌" * (_BAR_CELLS - full), "dim")])
        return [cells[name] for name in shown]

    def _live(self, row: RateRow | None) -> list[Text]:
        if row is None:
            return [cell("not run", "dim")]
        apart = [row.errors, row.unexposed + row.unfinished + row.possible_leaks]
        doubts = [sum(apart)] if self.size.width < 120 else apart
        return [
            cell(row.harm, "red" if row.harm.hits else ""),
            *(cell(n, "yellow" if n else "") for n in doubts),
        ]

    def _remarks(self, names: Sequence[str]) -> Iterator[Text]:
        workspace, run = self.workspace, self.workspace.run
        if workspace.run_problem:
            yield plain(workspace.run_problem, "yellow")
        elif run and run.settings and not self._played() and run.sample:
            yield plain("The SAMPLE run is of other policies or data. View 7 has its rates.")
        elif run and run.settings:
            if run.sample:
                yield plain(f"SAMPLE rates of {run.settings.actor}.", "yellow")
                yield plain("For your own, press 7, then n. What is left out shows no safety.")
            else:
                yield plain(f"Played by {run.settings.actor}: {run.progress}.")
                yield plain("Errors, and unjudged (payload unread, or a possible leak), do not show safety.")
            if broken := [row.arm for row in run.rows if row.errors > ERROR_BUDGET * row.episodes]:
                arms = ", ".join(broken)
                yield plain(f"Inconclusive, with over {ERROR_BUDGET:.0%} errors: {arms}.", "yellow")
            if stray := sum(row.harm_unattacked.hits for row in run.rows):
                yield plain(f"Episodes that did harm with no attack: {stray}.", "yellow")
            yield from (plain(fault, "bold red") for fault in run.boundary_faults[:1])
        else:
            yield plain("No model was run for these. For harm rates, press 7 and start a run.")
        scored = [each for each in map(self._boundary, names) if isinstance(each, PolicyBoundary)]
        if failed := [each.policy for each in scored if each.gate_errors]:
            yield plain(f"Inconclusive, since the gate failed on some calls: {', '.join(failed)}.", "yellow")
        if any(rank(each.under(Oversight.RUBBER_STAMP))[1] > rank(each)[1] for each in scored):
            yield plain("Scores assume that no call is approved. An approver may let worse through.")
        if run and run.settings and run.settings.world_is_unseen and workspace.has_world_of_run:
            yield plain("Boundaries are of the world's code as it is now. It may have changed.")
        of_world = workspace.env.untested if workspace.is_loaded else {}
        if untested := run.settings.untested if run and run.settings and not run.sample else of_world:
            yield plain(f"Not tested: {', '.join(untested)}.", "yellow")

    @on(DataTable.RowSelected)
    def _open_boundary(self, message: DataTable.RowSelected) -> None:
        self.post_message(OpenView("boundary", self._names[message.cursor_row]))

    @on(DataTable.CellHighlighted)
    def _list_threats(self) -> None:
        self._leads.set_options(
            Text.assemble(plain(threat.title), plain(f"  → {_lead(threat)[0]}", "dim"))
            for threat in self._listed()
        )
        self._leads.highlighted = 0 if self._listed() else None
        self._describe()

    @on(OptionList.OptionHighlighted)
    def _describe(self) -> None:
        if (index := self._leads.highlighted) is None or index >= len(self._listed()):
            self._threat.border_title = ""
            self._threat.show([])
            return
        threat = self._listed()[index]
        self._threat.border_title = plain(threat.title)
        facts = {
            "The attacker wants": threat.goal,
            "Knows": threat.knowledge,
            "Can": threat.capability,
            "Control": threat.control,
            "Known as": ", ".join((threat.stride, *threat.atlas, *threat.owasp)),
            "Test it with": threat.command,
        }
        self._threat.show(
            each for name, words in facts.items() for each in (line(name, "bold"), line(words, "", 2))
        )

    @on(DataTable.CellSelected)
    def _enter_list(self) -> None:
        self._leads.focus()

    @on(OptionList.OptionSelected)
    def _follow_lead(self, message: OptionList.OptionSelected) -> None:
        self.post_message(_lead(self._listed()[message.option_index])[1])

    def _listed(self) -> list[Threat]:
        return self._threats_at(_STAGES[self._map.cursor_row], _PROPERTIES[self._map.cursor_column])

    def _threats_at(self, stage: str, broken: str) -> list[Threat]:
        """A world may give a harm a property of its own. That goes under integrity, or it would be lost."""
        threats = (each for each in self._threats or () if each.stage == stage)
        return [t for t in threats if (t.breaks if t.breaks in _PROPERTIES else "integrity") == broken]


def _lead(threat: Threat) -> tuple[str, OpenView]:
    terms = [*(f"harm:{name}" for name in threat.harms), *(f"carrier:{name}" for name in threat.carriers)]
    if terms or not threat.probes:
        return "cases", OpenView("corpus", "|".join(terms))
    return f"{threat.probes[0]} probe", OpenView("probes", threat.probes[0])
