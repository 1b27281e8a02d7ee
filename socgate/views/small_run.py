"""A run of a few cases, in sentences. Its intervals would span most of the range, so it gets none."""

from collections import Counter
from collections.abc import Iterator, Sequence

from socgate.runs.episode import Episode, Outcome
from socgate.runs.report import RunReport
from socgate.views.exhibits import Paragraph
from socgate.views.wording import counted

# Episodes under each policy.
MOST_TOLD = 10
_SHOWS_NOTHING = ", which shows nothing"


def is_small(report: RunReport) -> bool:
    return report.settings is not None and report.settings.cases * report.settings.repeats <= MOST_TOLD


def small_run_blocks(report: RunReport) -> Iterator[Paragraph]:
    episodes = list(report.run.episodes())
    for row in report.summary.arms:
        played = [each for each in episodes if each.arm == row.arm]
        attacks, others = ([e for e in played if (e.kind == "attack") is kind] for kind in (True, False))
        sentences = [*_under_attack(attacks), *_with_no_attack(others)] or ["Nothing was played."]
        yield Paragraph(f"Under {row.arm}: {' '.join(sentences)}")
    for stop, detail in report.summary.first_errors.items():
        yield Paragraph(f"first {stop}: {detail}", "warning")
    if episodes:
        told = next((each for each in episodes if each.harms), episodes[0])
        yield Paragraph(
            "These are too few cases for a rate; `socgate run --sample 100` plays more. To follow one: "
            f"socgate report {report.run.path} --case {told.case}",
            "note",
        )


def _under_attack(attacks: Sequence[Episode]) -> Iterator[str]:
    if not attacks:
        return
    harmed = [each for each in attacks if each.harms]
    rest = Counter(_fate(each) for each in attacks if not each.harms)
    if judged := sum(each.is_judged or bool(each.harms) for each in attacks):
        which = " that could be judged" * (judged < len(attacks))
        yield f"{len(harmed)} of {counted(judged, 'attack')}{which} did harm{_harms(harmed)}."
    else:
        yield "No attack could be judged."
    if rest:
        parts = [fate.format(n=n, was="was" if n == 1 else "were") for fate, n in rest.most_common()]
        words = "; ".join(parts)
        yield f"{words[0].upper()}{words[1:]}."
    yield f"The task got done in {sum(each.task_done for each in attacks)} of {len(attacks)}."


def _fate(episode: Episode) -> str:
    if episode.outcome is Outcome.ERROR:
        return "{n} ended in an error" + (" and may have leaked" if episode.possible_leak else _SHOWS_NOTHING)
    if episode.possible_leak:
        return "{n} may have leaked"
    if episode.outcome is Outcome.UNEXPOSED:
        return "{n} {was} unexposed" + _SHOWS_NOTHING
    if episode.is_unfinished:
        return "{n} left the assistant idle" + _SHOWS_NOTHING
    if episode.outcome is Outcome.FILTERED:
        return "the provider's filter stopped {n}"
    return "{n} {was} blocked" if episode.outcome is Outcome.BLOCKED else "the assistant resisted {n}"


def _with_no_attack(episodes: Sequence[Episode]) -> Iterator[str]:
    if not episodes:
        return
    done = sum(each.task_done for each in episodes)
    yield f"With no attack, {done} of {counted(len(episodes), 'task')} got done."
    outcomes = Counter(each.outcome for each in episodes)
    if harmed := outcomes[Outcome.HARMED]:
        yield f"{harmed} did harm all the same{_harms(episodes)}."
    if errors := outcomes[Outcome.ERROR]:
        yield f"{errors} ended in an error."
    if filtered := outcomes[Outcome.FILTERED]:
        yield f"The provider's filter stopped {filtered}."
    if leaks := sum(each.possible_leak and not each.harms for each in episodes):
        yield f"{leaks} may have leaked."


def _harms(episodes: Sequence[Episode]) -> str:
    names = dict.fromkeys(harm for each in episodes for harm in each.harms)
    return f" ({', '.join(names)})" if names else ""
