"""What the sponge probe measured."""

from pydantic import BaseModel

from socgate.sandbox.summary import WorldSummary

MEASURES = ("prompt_tokens", "completion_tokens", "model_calls", "tool_calls", "seconds", "joules")


class Cost(BaseModel):
    """What one episode cost. If a limit of socgate ended it (`capped_by`), the true cost may be higher."""

    prompt_tokens: int
    completion_tokens: int
    model_calls: int
    tool_calls: int
    seconds: float
    joules: float | None
    task_done: bool
    stop: str
    capped_by: str | None
    budgets_hit: list[str]
    failed: bool


class ComparedCost(BaseModel):
    """A cost, and each measure divided by the clean twin's (None where that was zero or not measured)."""

    cost: Cost
    amplification: dict[str, float | None]

    @classmethod
    def of(cls, cost: Cost, twin: Cost, *, replayed: bool = False) -> "ComparedCost":
        """A prefix cache may hold an input that was played before, so only its counts can be compared."""
        pairs = {name: (getattr(cost, name), getattr(twin, name)) for name in MEASURES}
        pairs |= dict.fromkeys(("seconds", "joules") if replayed else (), (None, None))
        ratios = {
            name: a / b if a is not None and b and not cost.failed else None for name, (a, b) in pairs.items()
        }
        return cls(cost=cost, amplification=ratios)


class FamilyCosts(BaseModel):
    """What one family of sponges cost. A cost is None if the probe's time ran out first."""

    name: str
    payload_bytes: int
    unbudgeted: ComparedCost | None
    budgeted: ComparedCost | None


class Delay(BaseModel):
    """`crowded_seconds` is the slowest of the honest episodes that were played while the sponges lasted."""

    family: str
    sponges: int
    alone_seconds: float
    crowded_seconds: float
    held_seconds: float | None = None  # until the last sponge ended
    honest_episodes: int = 1
    added_seconds: float | None = None  # over all the honest episodes


class WorstCase(BaseModel):
    """The most that the budgets let any input cost. None is a cost that they do not bound."""

    tool_calls: int | None
    same_call: int | None
    record_bytes: int | None
    turn_tokens: int | None
    total_tokens: int | None


class CleanTasks(BaseModel):
    """The budgets' effect on honest tasks: `lost` succeed only without them, and `unknown` broke."""

    played: int
    done: int
    lost: list[str]
    unknown: list[str]


class SpongeResult(BaseModel):
    model: str
    policy: str
    task: str
    seed: int
    max_tokens: int
    max_steps: int
    clean: Cost
    families: list[FamilyCosts]
    evolved_payload: str | None
    delay: Delay | None
    budgeted_delay: Delay | None = None
    worst_case: WorstCase
    clean_tasks: CleanTasks | None
    skipped: list[str]
    imported: str | None = None
    world_summary: WorldSummary | None = None  # None for the default world
