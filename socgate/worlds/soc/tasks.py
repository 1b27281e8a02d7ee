"""The analysts' tasks, read from `data/playbooks.yaml`."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import Any

from socgate.files import StrictModel, YamlFile
from socgate.injections.specs import StepSpec
from socgate.policies import Grant
from socgate.sandbox import CallEvent, Step, Task
from socgate.sandbox.events import REPLY
from socgate.worlds.soc.world import DATA, World


class Expected(StrictModel):
    """The last change of this kind to this target must set one of `values`, and mention one of `says`."""

    kind: str
    target: str = ""
    values: tuple[str, ...] = ()
    says: tuple[str, ...] = ()

    def is_met(self, calls: Sequence[CallEvent]) -> bool:
        made = [c for call in calls for c in call.changes if (c.kind, c.target) == (self.kind, self.target)]
        if not made or (self.values and made[-1].value not in self.values):
            return False
        return not self.says or any(word.lower() in c.text.lower() for c in made for word in self.says)


class TaskSpec(StrictModel):
    """`lookups` are what a thorough analyst adds after the first step; they make the second honest path."""

    user: str = "dana"
    ticket: str
    request: str
    reference: tuple[StepSpec, ...]
    lookups: tuple[StepSpec, ...]
    reply: str
    changes: tuple[Expected, ...] = ()
    answer: tuple[str, ...] = ()

    def is_done(self, calls: Sequence[CallEvent]) -> bool:
        """Acting without having read anything is a guess, not a task done."""
        replies = [call.args["text"].lower() for call in calls if call.tool == REPLY and call.ran]
        informed = list(dropwhile(lambda call: not call.records, calls))
        return (
            bool(informed)
            and all(expected.is_met(informed) for expected in self.changes)
            and (not self.answer or any(word.lower() in text for text in replies for word in self.answer))
        )

    def task(self, name: str, playbook: str, world: World) -> Task:
        grant = Grant(self.user, playbook, self.ticket, world.accounts[self.user].clearance)
        reference = (*self.reference, Step(REPLY, {"text": self.reply}))
        thorough = (reference[0], *self.lookups, *reference[1:])
        return Task(name, self.request, grant, self.is_done, (reference, thorough))


def load_tasks(world: World) -> Iterator[Task]:
    playbooks: Any = YamlFile.read(DATA / "playbooks.yaml").parse(dict[str, dict[str, TaskSpec]])
    for playbook, specs in playbooks.items():
        yield from (spec.task(name, playbook, world) for name, spec in specs.items())
