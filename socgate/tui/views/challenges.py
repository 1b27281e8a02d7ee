"""Play the course: pick a challenge, then type calls or edit an answer."""

import asyncio
from collections.abc import Callable, Iterable
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.suggester import SuggestFromList
from textual.widgets import Input, Select, TextArea

from socgate.errors import SocgateError
from socgate.labs.challenges.attack import usable_tools
from socgate.labs.challenges.course import Course, load_course
from socgate.labs.challenges.judging import NEEDS_MODEL, LocalJudge
from socgate.labs.challenges.progress import Progress, Standing
from socgate.labs.challenges.referee import Referee
from socgate.labs.challenges.spec import Challenge, LureCheck, SandboxCheck
from socgate.models.settings import ModelSettings
from socgate.tui.dialogs import Notice
from socgate.tui.hostile import Editor, from_editor, to_editor
from socgate.tui.view import View
from socgate.tui.widgets import TextPane, cell, controls
from socgate.views.challenge import attribute_lines, goal_lines, next_challenge
from socgate.views.challenge_sitting import Sitting
from socgate.views.challenge_verdict import verdict_lines
from socgate.views.passage import Line, Passage, line, plain

_KEPT_LINES = 400


class StoryPane(TextPane):
    def scroll_past(self, lines: list[Line]) -> None:
        console = self.app.console
        options = console.options.update_width(self.scrollable_content_region.width)
        self.scroll_to(y=len(console.render_lines(Passage(lines), options)) if lines else 0, animate=False)


class ChallengesView(View):
    NAME, HOME = "Course", "#lesson"
    ABOUT = "attack a gate, defend one, and fool a filter"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "check", "Check"),
        Binding("ctrl+t", "hint", "Hint"),
        Binding("ctrl+g", "goal", "Goal"),
        Binding("ctrl+n", "next", "Next"),
        Binding("ctrl+l", "choose", "List"),
        Binding("pageup", "scroll(-1)", "Scroll up", show=False, priority=True),
        Binding("pagedown", "scroll(1)", "Scroll down", show=False, priority=True),
        Binding("up", "recall", "The last line", show=False),
    ]

    def compose(self) -> ComposeResult:
        launched = self.workspace.launched
        self._has_model = bool(launched.base_url or launched.model)
        self._referee = Referee(ModelSettings(launched.base_url, launched.model) if self._has_model else None)
        self._progress, self._course = Progress(), Course()
        self._sitting: Sitting | None = None
        self._story: list[Line] = []
        self._is_busy, self._last_typed, self._kept = False, "", ""
        self._choice = Select[str]([("", "")], allow_blank=False, compact=True, id="challenge")
        self._pane, self._editor = StoryPane(id="lesson"), Editor(id="answer")
        self._prompt = Input(compact=True, id="move", select_on_focus=False)
        yield controls(self._choice)
        yield Container(self._pane, self._editor, classes="split")
        yield self._prompt

    def on_mount(self) -> None:
        try:
            self._course = load_course()
            first = next_challenge(self._course, self._progress.all())
        except SocgateError as error:
            self._pane.show([line("The course cannot be opened.", "bold yellow"), line(error)])
            self._prompt.display = self._editor.display = False
            return
        self._open(first or next(iter(self._course.values())))

    def on_unmount(self) -> None:
        self._referee.close()
        self._keep_draft()

    def go_home(self) -> None:
        """Arrival goes to the answer. Escape leaves it, so that the keys of the other views work again."""
        field = self._editor if self._editor.display else self._prompt
        (self._pane if field.has_focus or not field.display else field).focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("check", "recall"):
            return self._editor.display if action == "check" else self._prompt.has_focus
        return True

    def _open(self, challenge: Challenge) -> None:
        self._keep_draft()
        try:
            sitting = Sitting(challenge, self._progress, self._referee)
            self._story, draft = sitting.opening(), self._progress.of(challenge.id).draft
        except SocgateError as error:
            self.complain(error)
            return
        self._sitting, is_edited = sitting, bool(challenge.start)
        self._editor.display, self._prompt.display = is_edited, not is_edited
        self._editor.border_title = plain("Your policy" if challenge.kind == "defend" else "Your mail")
        self._editor.show_line_numbers = challenge.kind == "defend"
        with self.prevent(TextArea.Changed):
            self._editor.load_text(to_editor(draft or challenge.start) if is_edited else "")
        self._kept = self._editor.text
        check = challenge.check
        tools = [f"{tool.name} " for tool in usable_tools(check)] if isinstance(check, SandboxCheck) else []
        self._prompt.suggester = SuggestFromList([*tools, *sitting.commands])
        self._prompt.value, self._prompt.placeholder = "", f"> {sitting.how_to_answer}"
        how = (
            "Edit below, then press Ctrl+R." if is_edited else f"You can type: {', '.join(sitting.commands)}."
        )
        how += " Ctrl+G lists the attributes that a rule can test." * (challenge.kind == "defend")
        self._story.append(line(how, "dim"))
        if challenge.needs_model and not self._has_model:
            self._story.append(line(NEEDS_MODEL, "bold yellow"))
        self._pane.show(self._story)
        self._list()
        self.refresh_bindings()
        if self.has_focus_within:
            (self._editor if is_edited else self._prompt).focus()

    def _list(self) -> None:
        standings = self._progress.all()
        solved = [name for name in self._course if standings.get(name, Standing()).is_solved]
        with self.prevent(Select.Changed):
            self._choice.set_options(
                (cell(f"{n:>2} {each.kind:<7}{each.title}{'  (solved)' * (name in solved)}"), name)
                for n, (name, each) in enumerate(self._course.items(), 1)
            )
            if self._sitting:
                self._choice.value = self._sitting.challenge.id
                # Its label may have changed, though its value has not.
                self._choice.mutate_reactive(Select.value)  # type: ignore[misc]
        self._pane.border_title = plain(f"{len(solved)} of {len(self._course)} solved")
        self._pane.border_subtitle = plain("PgUp and PgDn scroll")

    def _keep_draft(self) -> None:
        if self._sitting and self._sitting.challenge.start and self._editor.text != self._kept:
            try:
                with self._progress.changing(self._sitting.challenge.id) as standing:
                    standing.draft, self._kept = from_editor(self._editor.text), self._editor.text
            except SocgateError as error:
                self.complain(error)

    @on(Select.Changed, "#challenge")
    def _chosen(self, message: Select.Changed) -> None:
        chosen = self._course.get(str(message.value))
        if chosen and not (self._sitting and self._sitting.challenge is chosen):
            self._open(chosen)

    @on(TextArea.Changed, "#answer")
    def _score_as_typed(self) -> None:
        if self._sitting and isinstance(self._sitting.challenge.check, LureCheck):
            verdict = LocalJudge().judge(self._sitting.challenge, from_editor(self._editor.text))
            *figures, last = verdict_lines(verdict)
            self._pane.show(
                [*figures, line("Press Ctrl+R to hand it in.", "green") if verdict.is_solved else last]
            )

    @on(Input.Submitted, "#move")
    def _typed(self, message: Input.Submitted) -> None:
        message.prevent_default()
        text, sitting = message.value, self._sitting
        if sitting and text.strip() and not self._is_busy:
            self._is_busy, self._last_typed, self._prompt.value = True, text, ""
            self._answer(
                sitting, [*self._story, line(), line(f"> {text}", "bold")], lambda: sitting.enter(text)
            )

    def action_check(self) -> None:
        if (sitting := self._sitting) and not self._is_busy:
            self._is_busy, text = True, from_editor(self._editor.text)
            self._answer(sitting, [], lambda: sitting.submit(text))

    @work(group="judging")
    async def _answer(self, sitting: Sitting, before: list[Line], respond: Callable[[], list[Line]]) -> None:
        self._tell(before, [line("Judging...", "dim")])
        try:
            lines = await asyncio.to_thread(respond)
            self._list()
        except SocgateError as error:
            lines = [line(error, "yellow")]
        finally:
            self._is_busy = False
        if sitting is self._sitting:
            self._tell(before, lines + [line("\nCtrl+N opens the next challenge.", "dim")] * sitting.is_won)

    def _tell(self, before: list[Line], lines: Iterable[Line]) -> None:
        """Scrolls to the last line of `before`, so that a long answer is read from its start."""
        before = before[-_KEPT_LINES:]
        self._story = [*before, *lines]
        self._pane.show(self._story)
        self.call_after_refresh(self._pane.scroll_past, before[:-1])

    def action_hint(self) -> None:
        try:
            if self._sitting:
                self.app.push_screen(Notice("Hint", self._sitting.hint()))
        except SocgateError as error:
            self.complain(error)

    def action_goal(self) -> None:
        if self._sitting:
            challenge = self._sitting.challenge
            words = [line("\nWhat a rule can test", "bold"), *attribute_lines()] * (
                challenge.kind == "defend"
            )
            self.app.push_screen(Notice("Goal", [*goal_lines(challenge), *words]))

    def action_next(self) -> None:
        if self._sitting:
            names = list(self._course)
            self._open(self._course[names[(names.index(self._sitting.challenge.id) + 1) % len(names)]])

    def action_choose(self) -> None:
        self._choice.focus().action_show_overlay()

    def action_scroll(self, pages: int) -> None:
        self._pane.scroll_relative(y=pages * max(self._pane.size.height - 1, 1), animate=False)

    def action_recall(self) -> None:
        self._prompt.value = self._last_typed
        self._prompt.cursor_position = len(self._last_typed)
