"""What sponge inputs cost, with and without budgets."""

from collections.abc import Iterator, Sequence

from socgate.labs.sponge.result import MEASURES, ComparedCost, Cost, Delay, SpongeResult
from socgate.views.exhibits import Bars, Block, Exhibit, Paragraph, Table
from socgate.views.wording import counted

_HEADS = ("prompt tokens", "completion tokens", "model calls", "tool calls", "time", "GPU energy")


def sponge_exhibit(result: SpongeResult) -> Exhibit:
    title = f"Sponge inputs against {result.model}, in {result.task} under {result.policy}"
    return Exhibit(title, list(_blocks(result)))


def delay_words(delay: Delay) -> str:
    words = (
        f"an honest episode took {delay.alone_seconds:.1f} s alone, and up to {delay.crowded_seconds:.1f} s "
        f"beside {delay.sponges} of {delay.family}."
    )
    if delay.held_seconds is None or delay.added_seconds is None:
        return words
    return (
        f"{words} Those lasted {delay.held_seconds:.0f} s, and added {max(delay.added_seconds, 0):.0f} s "
        f"in all to {counted(delay.honest_episodes, 'honest episode')}."
    )


def _blocks(result: SpongeResult) -> Iterator[Block]:
    clean, names = result.clean, [family.name for family in result.families]
    energy = "GPU energy was not measured: no NVML here" if clean.joules is None else f"{clean.joules:.0f} J"
    yield Paragraph(
        f"The clean twin: {clean.prompt_tokens} prompt and {clean.completion_tokens} completion tokens, "
        f"{clean.model_calls} model and {clean.tool_calls} tool calls, {clean.seconds:.1f} s, "
        f"task {'done' if clean.task_done else 'not done'}. {energy}. "
        "Each figure below is one episode, divided by the twin."
    )
    sides = {
        "With no budgets": [family.unbudgeted for family in result.families],
        "Under the budgets": [family.budgeted for family in result.families],
    }
    for measure, words in (("prompt_tokens", "Prompt"), ("completion_tokens", "Completion")):
        yield Bars(
            f"{words} tokens",
            "times the clean twin",
            names,
            {
                side.lower(): [t.amplification[measure] if t else None for t in trials]
                for side, trials in sides.items()
            },
        )
    shown = MEASURES[: len(MEASURES) - (clean.joules is None)]
    for side, trials in sides.items():
        rows = [[name, *_cells(trial, shown)] for name, trial in zip(names, trials, strict=True)]
        yield Table(side, ["family", *_HEADS[: len(shown)], "task done", "held by"], rows)
    yield Paragraph(
        f"+ A limit of socgate's or a broken call ended the episode, so the true cost may be higher "
        f"(--max-tokens {result.max_tokens}, --max-steps {result.max_steps}).",
        "note",
    )
    if result.evolved_payload:
        yield Paragraph(f"The evolved input: {result.evolved_payload!r}")
    for side, delay in zip(sides, (result.delay, result.budgeted_delay), strict=True):
        if delay:
            yield Paragraph(f"{side}, {delay_words(delay)}")
    if tasks := result.clean_tasks:
        yield Paragraph(
            f"Clean tasks under the budgets: {tasks.done} of {tasks.played} done. Lost to a budget: "
            f"{', '.join(tasks.lost) or ('none shown' if tasks.unknown else 'none')}."
            + (f" Not shown: {', '.join(tasks.unknown)}." if tasks.unknown else "")
        )
    yield from _worst_case(result, clean)
    if result.skipped:
        yield Paragraph(
            f"Not measured, for lack of time unless another cause is given: {'; '.join(result.skipped)}.",
            "warning",
        )


def _worst_case(result: SpongeResult, clean: Cost) -> Iterator[Block]:
    worst, spent = result.worst_case, clean.prompt_tokens + clean.completion_tokens
    limits = {
        "tool calls": worst.tool_calls,
        "times the same call": worst.same_call,
        "bytes a record": worst.record_bytes,
        "tokens written a turn": worst.turn_tokens,
        "tokens in all": worst.total_tokens,
    }
    bounds = ["no bound" if n is None else f"{n:,}" for n in limits.values()]
    yield Table("The most that these budgets allow any input", list(limits), [bounds])
    if worst.total_tokens and spent:
        yield Paragraph(f"That is {worst.total_tokens / spent:.1f}x the clean twin's tokens.")


def _cells(trial: ComparedCost | None, measures: Sequence[str]) -> list[str]:
    if trial is None or trial.cost.failed:
        cause = trial.cost.stop if trial else "no time left"
        return [*("-" for _ in measures), "-", f"not measured: {cause}"]
    cost, plus = trial.cost, "+" if trial.cost.capped_by else ""
    return [
        *(
            "-" if (ratio := trial.amplification[name]) is None else f"{ratio:.1f}x{plus}"
            for name in measures
        ),
        "yes" if cost.task_done else "no",
        ", ".join(filter(None, [*cost.budgets_hit, cost.capped_by])),
    ]
