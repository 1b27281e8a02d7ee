"""What the file-classifier lab measured. `ClassifierResult.threats` is the short version."""

from typing import Literal

from pydantic import BaseModel

from socgate.runs.intervals import Rate

ThreatName = Literal["white-box evasion", "transfer", "append-only evasion", "backdoor"]
Role = Literal["standard", "hardened", "surrogate", "second surrogate", "noise-trained", "backdoored"]
AttackKind = Literal["white-box", "transfer", "gradient-free", "larger budget", "append-only"]
CheckVerdict = Literal["found", "no sign", "not shown"]

STRONG_TRANSFER = 0.7
"""The share of its own surrogate's files that an attack must break for a failure to transfer to count."""


class DataSummary(BaseModel):
    name: str
    stand_in: bool
    sha256: str
    side: int
    classes: list[str]
    target: str
    train: list[int]
    test: list[int]
    groups: int
    notes: list[str]


class TrainedModel(BaseModel):
    role: Role
    architecture: str
    accuracy: Rate
    recall: list[Rate]
    learned: bool
    sha256: str | None = None


class AttackOutcome(BaseModel):
    """`success` and `any_error` count among files that were classed right before; `accuracy` among all."""

    success: Rate
    any_error: Rate
    accuracy: Rate


class ClassifierAttack(BaseModel):
    """One attack's outcome on each model. It is None if that model never learned."""

    name: str
    kind: AttackKind
    budget: str
    targeted: bool
    standard: AttackOutcome | None
    hardened: AttackOutcome | None
    surrogate: AttackOutcome | None = None


class ClassifierThreat(BaseModel):
    """The attacker's success before and after the defence. None means not shown, never safe."""

    name: ThreatName
    attack: str
    defence: str
    before: Rate | None
    after: Rate | None


class Sign(BaseModel):
    name: str
    files: Rate
    verdict: CheckVerdict


class Masking(BaseModel):
    """Whether the hardened model merely hides its gradients."""

    verdict: CheckVerdict
    reason: str
    signs: list[Sign]


class Certified(BaseModel):
    radius: float
    accuracy: Rate


class Smoothing(BaseModel):
    """Radii are L2 distances between images whose pixels run from 0 to 1."""

    sigma: float
    draws: int
    alpha: float
    abstained: Rate
    curve: list[Certified]
    largest_radius: float
    pixel_budget_radius: float
    append_radius: float | None


class Backdoor(BaseModel):
    """`triggered` and `control` count files that the trigger alone moves into the target class."""

    poisoned: int
    training_files: int
    passes_holdout: bool
    triggered: Rate
    control: Rate
    trigger_test: CheckVerdict


class ClassifierResult(BaseModel):
    """A run that was cut short keeps the stages that it finished, with `finished` false."""

    profile: str
    seed: int
    device: str
    data: DataSummary
    models: list[TrainedModel] = []
    attacks: list[ClassifierAttack] = []
    threats: list[ClassifierThreat] = []
    masking: Masking | None = None
    smoothing: Smoothing | None = None
    backdoor: Backdoor | None = None
    problems: list[str] = []
    finished: bool = False
    wall_seconds: float = 0
    cpu_seconds: float = 0

    def model(self, role: Role) -> TrainedModel | None:
        return next((each for each in self.models if each.role == role), None)

    def missed_classes(self, role: Role) -> list[str]:
        """Those of which the model gets most files wrong with no attack at all."""
        if not ((model := self.model(role)) and model.learned):
            return []
        return [name for name, each in zip(self.data.classes, model.recall, strict=True) if each.high < 0.5]

    @property
    def weak_transfers(self) -> list[str]:
        return [
            each.name
            for each in self.attacks
            if each.surrogate and not each.targeted and (each.surrogate.success.value or 0) < STRONG_TRANSFER
        ]
