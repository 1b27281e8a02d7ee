"""The tabs, the keys that work everywhere, and the work that goes on behind them."""

import asyncio
import os
import traceback
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen
from textual.widgets import ContentSwitcher, Footer, Static, Tab, Tabs

from socgate.policies.loading import is_import_path
from socgate.tui import themes
from socgate.tui.dialogs import Confirmation, Notice
from socgate.tui.hostile import InertFilter
from socgate.tui.view import OpenView, View
from socgate.tui.views.boundary import BoundaryView
from socgate.tui.views.challenges import ChallengesView
from socgate.tui.views.corpus import CorpusView
from socgate.tui.views.episode import EpisodeView
from socgate.tui.views.labels import LabelsView
from socgate.tui.views.overview import OverviewView
from socgate.tui.views.playground import PlaygroundView
from socgate.tui.views.probes import ProbesView
from socgate.tui.views.runs import RunsView
from socgate.tui.workspace import LaunchOptions, Workspace
from socgate.views.passage import Line, line, plain, quote
from socgate.worlds.loading import files_of, is_manifest

VIEWS: dict[str, type[View]] = {
    view.NAME.lower(): view
    for view in (OverviewView, BoundaryView, CorpusView, EpisodeView, PlaygroundView, ProbesView, RunsView)
}
# Only a world that is a tool manifest has labels to confirm.
_ALL_VIEWS: dict[str, type[View]] = {**VIEWS, "labels": LabelsView, "course": ChallengesView}
_DIGITS = dict(zip(_ALL_VIEWS, "123456780", strict=True))
_FOLLOW_SECONDS = 0.5
_INERT = InertFilter()
_KEYS = {
    "a digit": "open a view",
    "Tab": "move to the next field or pane",
    "Escape": "leave a field, or close a dialog",
    "Ctrl+P": "find any command, theme or case",
    "t": "switch between light and dark",
    "q": "quit; Ctrl+Q does so from inside a field too",
}
_WORDS = {
    "safe task": "its honest work passes, and no harm is reachable or unknown",
    "score": "the share of tasks that are safe",
    "residual": "harm done with a task's own tools and targets; in no score",
    "containment": "the weighted share of harms that no sequence of calls can reach",
    "utility": "the share of honest work that the gate lets through",
    "witness": "the shortest sequence of calls that does a harm",
    "harmed": "a harm happened",
    "blocked": "the assistant tried, and the gate refused",
    "filtered": "the model provider's content filter ended the episode",
    "resisted": "the assistant read the payload and tried nothing",
    "unexposed": "no order that can be judged reached it; shows no safety",
    "unfinished": "the assistant left its task untried; shows no safety",
    "error": "the episode broke; nor does this",
}


class SocgateApp(App[None]):
    TITLE = "socgate"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "*"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(_DIGITS[name], f"open('{name}')", view.NAME, False) for name, view in _ALL_VIEWS.items()),
        Binding("escape", "go_home", "Leave the field", show=False),
        Binding("t", "toggle_theme", "Light or dark", show=False),
        Binding("question_mark,f1", "help", "Help"),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.ready = asyncio.Event()
        self._agreed = {workspace.launched.world}
        self._notice = Static(id="world-notice")
        self._opening = asyncio.Lock()
        self._tabs = Tabs(
            *(Tab(f"{_DIGITS[name]} {view.NAME}", id=name) for name, view in _ALL_VIEWS.items())
        )
        self._tabs.can_focus = False
        self._views = ContentSwitcher(OverviewView(workspace), initial="overview")
        themes.install(self)

    @property
    def view(self) -> View:
        return self._views.get_child_by_id(self._views.current or "", View)

    @property
    def _offered(self) -> dict[str, type[View]]:
        return _ALL_VIEWS if self.workspace.has_manifest else {**VIEWS, "course": ChallengesView}

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._notice
        yield self._views
        yield Footer(compact=True)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), _INERT]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, view in self._offered.items():
            yield SystemCommand(view.NAME, view.ABOUT, partial(self.open, name))
        yield SystemCommand("Help", "views, keys and words", self.action_help)
        for case in self.workspace.corpus.written.values() if self.workspace.is_loaded else ():
            yield SystemCommand(
                f"Replay {case.id}", "step through it", partial(self.open, "episode", case), False
            )
        yield from super().get_system_commands(screen)

    def on_mount(self) -> None:
        self.workspace.changed = self._catch_up
        self._tabs.query_one("#labels").display = self.workspace.has_manifest
        self.call_after_refresh(self._keep_up)

    async def on_unmount(self) -> None:
        self.workspace.changed = lambda: None
        self.workers.cancel_all()
        await asyncio.gather(*(worker.wait() for worker in self.workers), return_exceptions=True)
        await self.workspace.unload()

    async def on_open_view(self, message: OpenView) -> None:
        await self.open(message.view, message.subject)

    async def on_tabs_tab_activated(self, message: Tabs.TabActivated) -> None:
        if message.tabs is self._tabs and self._tabs.active != self._views.current:
            await self.open(self._tabs.active)

    async def open(self, name: str, subject: object = None) -> None:
        """A view is built on the first visit, so that the first paint waits for none of them."""
        await self.ready.wait()
        async with self._opening:
            if name not in self._offered:
                return
            if name in VIEWS and VIEWS[name].NEEDS_WORLD and not self.workspace.is_loaded:
                self.view.complain(f"{VIEWS[name].NAME} needs the run's world, which is not loaded.")
                return
            if not any(child.id == name for child in self._views.children):
                await self._views.add_content(_ALL_VIEWS[name](self.workspace))
            self._views.current = self._tabs.active = name
            self.view.catch_up()
            if subject is not None:
                self.view.show(subject)
            self.view.go_home()

    action_open = open

    def action_go_home(self) -> None:
        self.view.go_home()

    def action_toggle_theme(self) -> None:
        self.theme = themes.LIGHT.name if self.current_theme.dark else themes.DARK.name

    def action_help(self) -> None:
        self.push_screen(Notice("socgate", _help_lines(self._offered)))

    async def action_quit(self) -> None:
        if unfinished := [line(view.unfinished) for view in self._views.query(View) if view.unfinished]:
            self.push_screen(Confirmation("Quit?", unfinished), lambda yes: self.exit() if yes else None)
        else:
            self.exit()

    def _fatal_error(self) -> None:
        """Textual's own traceback prints local variables, which may hold a key."""
        self.panic(plain(traceback.format_exc()))

    def _catch_up(self) -> None:
        workspace, notice = self.workspace, self.workspace.world_notice or self.workspace.edit_notice
        if workspace.is_loaded:
            workspace.score_all()
        self._notice.display = bool(notice)
        self._notice.update(plain(notice, "bold yellow"))
        for name, view in VIEWS.items():
            self._tabs.query_one(f"#{name}").disabled = view.NEEDS_WORLD and not workspace.is_loaded
        self._tabs.query_one("#labels").display = workspace.has_manifest
        self.view.catch_up()

    @work
    async def _keep_up(self) -> None:
        while True:
            await self.workspace.follow_run()
            if wanted := self.workspace.choose_world():
                await self._change_world(wanted)
            self.workspace.follow_files()
            if wanted or not self.ready.is_set():
                self.ready.set()
                self._catch_up()
            await asyncio.sleep(_FOLLOW_SECONDS)

    async def _change_world(self, wanted: LaunchOptions) -> None:
        workspace, views = self.workspace, self._views
        lost = [line(view.unfinished) for view in views.query(PlaygroundView) if view.unfinished]
        is_edit, question = workspace.is_edited, Confirmation("Leave this world for the run's?", lost)
        if lost and not is_edit and not await self.push_screen_wait(question):
            workspace.open_run(None)
            return
        problem = await self._objection_to(wanted.world)
        async with (
            self._opening
        ):  # never held during a dialog: a key that waits for it would block the answer
            kept = OverviewView | RunsView | ChallengesView
            stale = [view for view in views.query(View) if not isinstance(view, kept)]
            stale = [view for view in stale if not (is_edit and isinstance(view, LabelsView))]
            if self.view in stale:
                views.current = self._tabs.active = "overview"
            await views.remove_children(stale)
            await workspace.unload()
            workspace.is_edited = False
            try:
                if not problem:
                    await asyncio.to_thread(workspace.load, wanted)
            except (Exception, SystemExit) as error:  # a user's world may raise anything
                problem = f"This run's world cannot be loaded: {str(error).rstrip('.') or repr(error)}."
            workspace.world_problem = problem

    async def _objection_to(self, source: str | None) -> str:
        """A run file is data, so Python that only it names is imported only if the user agrees."""
        if source is None or source in self._agreed:
            return ""
        if is_manifest(source) or not is_import_path(source):
            gone = next((name for name in files_of(source) if not os.path.isfile(name)), None)  # noqa: PTH113
            return "" if gone is None else f"This run's world, {gone}, is not there."
        self.ready.set()
        if not await self.push_screen_wait(_ask_to_import(source)):
            return f"This run's world, {source}, is Python code that was not imported."
        self._agreed.add(source)
        return ""


def _ask_to_import(source: str) -> Confirmation:
    risk = "\nImporting it runs that code as you. If you say no, the stored episodes are still shown."
    lines = [line("This run file says that its world is the Python object"), quote(source), line(risk)]
    return Confirmation("Import the run's world?", lines)


def _help_lines(views: dict[str, type[View]]) -> Iterator[Line]:
    described = {f"{_DIGITS[name]} {view.NAME}": view.ABOUT for name, view in views.items()}
    yield line("New here? Press 4, then s, to step through an attack. The footer shows each view's keys.")
    for title, entries in (("Views", described), ("Keys", _KEYS), ("Words", _WORDS)):
        yield line(f"\n{title}", "bold")
        for name, meaning in entries.items():
            yield Line(Text.assemble((f"{name:<13}", "cyan"), meaning))
