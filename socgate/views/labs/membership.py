"""Membership inference. Needs neither torch nor scikit-learn."""

from collections.abc import Iterator, Sequence

from socgate.labs.membership.result import Interval, MembershipResult, MembershipVerdict, Separation, TradeOff
from socgate.views.exhibits import Block, Distribution, Exhibit, Lines, Paragraph, Table

_ROC_FPRS = (0.05, 0.1, 0.25, 0.5)
_NEEDED_FOR_VERDICT = 99
_FINDINGS = {
    "member": "was in the training data",
    "not shown": "was not shown to be a member at 1% FPR, which does not show that it was absent",
    "invalid": "gets no verdict, because the result is invalid",
}


def membership_exhibit(result: MembershipResult) -> Exhibit:
    return Exhibit(f"Membership inference on {result.model}", list(_blocks(result)))


def auc_words(row: Separation) -> str:
    return f"{row.auc:.3f} ({_span(row.auc_interval, '.3f')})"


def _blocks(result: MembershipResult) -> Iterator[Block]:
    best, scores = result.best, result.best.histogram
    yield Paragraph(
        f"{result.members} members, {result.non_members} non-members. Reference: {result.reference}."
    )
    yield from (Paragraph(f"INVALID. {problem}", "warning") for problem in result.problems)
    if result.doubt:
        yield Paragraph(f"INCONCLUSIVE. {result.doubt}", "warning")
    elif result.valid and not result.leaks:
        yield Paragraph("No attack beat chance. That does not show that a stronger one would fail.")
    if result.verdict:
        yield _verdict(result.verdict, result.non_members)
    yield _separations("Attacks", "attack", result.attacks)
    yield _separations("Controls, which must come out near chance", "control", result.controls)
    curves = {each.name: each.roc for each in (*result.attacks, *result.controls)}
    yield Lines("ROC", "false-positive rate", "true-positive rate", dict(curves))
    points = (f"{max(y for x, y in best.roc if x <= fpr):.0%} at {fpr:.0%}" for fpr in _ROC_FPRS)
    yield Paragraph(f"ROC of {best.name}, TPR at FPR: {', '.join(points)}.")
    yield Distribution(
        f"Scores of the {best.name} attack",
        "score",
        scores.edges,
        {"members": scores.members, "non-members": scores.non_members},
    )
    yield from map(_comparison, result.comparisons)
    yield from (Paragraph(note, "note") for note in result.notes)
    if result.model_folder:
        yield Paragraph(f"The tuned model is in {result.model_folder}", "note")


def _separations(title: str, kind: str, rows: Sequence[Separation]) -> Table:
    rates = [f"TPR at {each.fpr * 100:g}% FPR (95%)" for each in rows[0].tpr_at_fpr]
    return Table(
        title,
        [kind, "AUC (95%)", *rates],
        [
            [row.name, auc_words(row), *(f"{t.tpr:.1%} ({_span(t.interval, '.1%')})" for t in row.tpr_at_fpr)]
            for row in rows
        ],
    )


def _verdict(verdict: MembershipVerdict, non_members: int) -> Paragraph:
    caveat = ""
    if verdict.is_atypical:
        caveat = (
            " That rate does not hold here: by its length or by a control, it is unlike every other text."
        )
    elif non_members < _NEEDED_FOR_VERDICT:
        caveat = f" With fewer than {_NEEDED_FOR_VERDICT} non-members, no text can be shown to be a member."
    return Paragraph(
        f"{verdict.ticket} {_FINDINGS[verdict.finding]}. "
        f"By the {verdict.attack} attack, {verdict.non_members_as_high} of {non_members} non-members score "
        f"as high. Calling it a member has a false-positive rate of {verdict.false_positive_rate:.1%} "
        f"({_span(verdict.false_positive_interval, '.1%')}).{caveat}",
        "plain" if verdict.finding == "not shown" and not caveat else "warning",
    )


def _comparison(comparison: TradeOff) -> Table:
    return Table(
        f"{comparison.name}: {comparison.change}",
        ["measure", "before", "after", "change (95%)"],
        [
            [
                each.name,
                f"{each.before:.3f}",
                f"{each.after:.3f}",
                _span(each.change_interval, "+.3f") if each.change_interval else "",
            ]
            for each in (*comparison.leakage, comparison.quality)
        ],
    )


def _span(interval: Interval, form: str) -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}"
