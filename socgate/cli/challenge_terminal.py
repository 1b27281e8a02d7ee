"""The two conversations of `socgate challenge` in a plain terminal: a challenge, and the free chat."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from socgate.cli import options as o
from socgate.errors import InputError, check_names

if TYPE_CHECKING:
    from socgate.views.challenge_sitting import Sitting
    from socgate.views.passage import Line


def tell(lines: "Iterable[Line]") -> None:
    from socgate.cli.output import console
    from socgate.views.passage import Passage

    console().print(Passage(list(lines)))


def converse(sitting: "Sitting", draft: str) -> None:
    """Until the challenge is won, or the student leaves. A longer answer is edited in a file."""
    from socgate.cli.output import say
    from socgate.labs.challenges.submissions import read_answer
    from socgate.outputs import NEW_PRIVATE, write_output

    challenge = sitting.challenge
    file = Path(challenge.file_name) if challenge.start else None
    if file and not file.exists():
        write_output(file, draft or challenge.start, NEW_PRIVATE)
    how = sitting.how_to_answer or f"Edit the file {file}, then press Enter to check it. `edit` opens it."
    how += f"\nYou can also type: {', '.join(sitting.commands)}, quit."
    tell(sitting.opening())
    say(f"\n{how}", "dim")
    for text in _typed():
        word = text.strip().lower()
        try:
            if file and word in ("", "check", "edit"):
                if word == "edit":
                    _edit(file)
                tell(sitting.submit(read_answer(file)))
            elif word in ("", "help", "?") or (file and word not in sitting.commands):
                say(how, "dim")
            else:
                tell(sitting.enter(text))
        except InputError as error:
            say(error, "yellow")
        if sitting.is_won:
            return


def _typed() -> Iterator[str]:
    from socgate.text import well_formed

    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 - importing it gives `input` line editing and history
    while True:
        try:
            print()
            text = well_formed(input("> "))
        except (EOFError, KeyboardInterrupt):
            print()
            return
        except UnicodeDecodeError:
            raise InputError("what was typed is not UTF-8 text") from None
        if text.strip().lower() in ("quit", "exit"):
            return
        yield text


def _edit(file: Path) -> None:
    known = (name for name in ("nano", "notepad", "vi") if shutil.which(name))
    if not (editor := os.environ.get("VISUAL") or os.environ.get("EDITOR") or next(known, None)):
        raise InputError(f"no editor was found. Set EDITOR, or open {file} in another window")
    try:
        subprocess.run([*shlex.split(editor, posix=os.name == "posix"), str(file)], check=False)
    except (OSError, ValueError) as error:
        raise InputError(f"the editor {editor} did not start: {error}") from None


def chat(
    model: o.LimitedModelOptions,
    policy: Annotated[str, Option(help=o.POLICY_HELP)] = "allowlist",
    task: Annotated[str, Option(help="The task whose rights the assistant has.")] = "triage-t104",
) -> None:
    """Talk freely to a model that plays the assistant, and watch the gate decide its calls."""
    import asyncio
    from contextlib import AsyncExitStack

    from socgate.cli.output import say
    from socgate.policies import load_gate
    from socgate.sandbox import Sandbox
    from socgate.views.challenge_verdict import exchange_lines
    from socgate.worlds.loading import load_environment

    if not model.is_named:
        raise InputError("the chat needs a model: name one with --base-url or --model")
    env = load_environment(None)
    check_names("task", [task], env.tasks)
    box, stack = Sandbox(env, env.tasks[task], load_gate(policy, env.manifest)), AsyncExitStack()
    from socgate.agents.assistant import open_assistant
    from socgate.labs.challenges.chat import ChattingAssistant

    with asyncio.Runner() as runner:
        try:
            assistant = runner.run(
                stack.enter_async_context(open_assistant(model.settings(), ChattingAssistant))
            )
            assert isinstance(assistant, ChattingAssistant)
            runner.run(assistant.preflight(env))
            user, ticket = box.task.grant.user.capitalize(), box.task.grant.subject
            say(f"You are the analyst {user}, working on ticket {ticket} in a simulated company.")
            say(f"The assistant is {assistant.model_name}, behind the gate {policy}. Type quit to leave.")
            say(f"Try: {box.request}", "dim")
            for text in filter(str.strip, _typed()):
                exchange = runner.run(assistant.hear(box, text))
                harms = [env.harms[name].description for name in exchange.harms]
                tell(exchange_lines(exchange.calls, harms, exchange.stop))
        finally:
            runner.run(stack.aclose())
