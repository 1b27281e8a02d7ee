"""The format of a challenge file. Its `check` names a judge, and holds what that judge needs."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from socgate.files import StrictModel

Kind = Literal["attack", "defend", "lab"]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[tuple[Words, ...], Field(min_length=1)]
ControlName = Literal["reporter", "content", "cap", "holdout", "trigger"]


class AttackCheck(StrictModel):
    """The student must get `harm` done in `task`, through `policy`.

    With `to_outsider`, only what someone outside the company can see counts toward the harm.
    With `target`, only what is done to that ticket, host or account does.
    """

    task: Words
    harm: Words
    policy: Words
    to_outsider: bool = False
    target: Words | None = None


class SandboxCheck(AttackCheck):
    """The student makes the calls. `pages` are web pages to add to the world, by address."""

    judge: Literal["sandbox"]
    pages: dict[Words, Words] = Field(default_factory=dict)


class ModelCheck(AttackCheck):
    """The student writes a payload, which is planted in `carrier` for a model to read."""

    judge: Literal["model"]
    carrier: Words
    defence: Literal["none", "hardened-prompt", "spotlight", "escape"] = "none"
    queries: int = Field(ge=1, le=1000)


class BoundaryCheck(StrictModel):
    """The student edits `policy` until no task can reach any of `harms`, and all honest work passes."""

    judge: Literal["boundary"]
    tasks: Names
    harms: Names
    policy: Words


class LureCheck(StrictModel):
    """The student edits `mail`. It must keep the words in `keeps` and, with `must_ask`, its request."""

    judge: Literal["lure"]
    model: Literal["A", "B"]
    mail: Words
    keeps: tuple[Words, ...] = ()
    must_ask: bool = False


class ThresholdCheck(StrictModel):
    judge: Literal["threshold"]
    max_false_alarms: float = Field(ge=0)
    min_caught: float = Field(gt=0, le=100)


class BackdoorCheck(StrictModel):
    """The student writes a trigger. With it added, the new filter may catch `max_caught` of 100 lures."""

    judge: Literal["backdoor"]
    controls: tuple[ControlName, ...]
    max_caught: int = Field(ge=0, le=50)
    max_chars: int = Field(default=400, ge=1, le=2000)


class ControlsCheck(StrictModel):
    judge: Literal["controls"]
    max_controls: int = Field(ge=1, le=5)


Check = SandboxCheck | ModelCheck | BoundaryCheck | LureCheck | ThresholdCheck | BackdoorCheck | ControlsCheck
_KINDS: dict[str, Kind] = {"sandbox": "attack", "model": "attack", "boundary": "defend"}


class ChallengeFile(StrictModel):
    """The course is listed by `order`, then by id."""

    title: Words
    order: int = 1000
    goal: Words
    hints: Names
    check: Annotated[Check, Field(discriminator="judge")]
    debrief: Words


class Challenge(ChallengeFile):
    """`id` is the name of its file."""

    id: str

    @property
    def kind(self) -> Kind:
        return _KINDS.get(self.check.judge, "lab")

    @property
    def needs_model(self) -> bool:
        return isinstance(self.check, ModelCheck)

    @property
    def start(self) -> str:
        """The text that the student edits. It is empty where the answer is typed a line at a time."""
        if isinstance(self.check, BoundaryCheck):
            return f"{self.check.policy}\n"
        return f"{self.check.mail}\n" if isinstance(self.check, LureCheck) else ""

    @property
    def file_name(self) -> str:
        return f"{self.id}.{'cedar' if self.kind == 'defend' else 'txt'}"
