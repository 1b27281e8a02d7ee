"""The file-classifier lab, laid out for people."""

from collections.abc import Iterator
from statistics import mean

from socgate.labs.classifier.result import STRONG_TRANSFER, AttackOutcome, ClassifierAttack, ClassifierResult
from socgate.runs.intervals import Rate
from socgate.views.exhibits import Bars, Block, Exhibit, Lines, Paragraph, Table

_NOT_SHOWN = "not shown"
UNPROVED_BACKDOOR = (
    "The trigger does not clearly do more than on the standard model, so neither the backdoor nor the "
    "defence against it is shown to work."
)
_TRIGGER_TEST = {
    "found": "rejects the model",
    "no sign": "finds no sign of this trigger",
    "not shown": "cannot tell on these files, so the model is held back",
}


def exhibit(result: ClassifierResult) -> Exhibit:
    parts = _data, _threats, _models, _attacks, _masking, _smoothing, _backdoor
    blocks = [block for part in parts for block in part(result)]
    cost = f"{result.wall_seconds:.0f} s ({result.cpu_seconds:.0f} s of CPU) on {result.device}"
    blocks.append(Paragraph(f"Seed {result.seed}, data {result.data.sha256[:12]}, {cost}.", "note"))
    return Exhibit(_titled(f"File classifier, {result.profile} profile", result), blocks)


def _titled(title: str, result: ClassifierResult) -> str:
    return f"{title} (stand-in data)" if result.data.stand_in else title


def _shown(rate: Rate | None) -> str:
    return str(rate) if rate else _NOT_SHOWN


def _percent(rate: Rate | None) -> float | None:
    return None if rate is None or rate.value is None else 100 * rate.value


def _data(result: ClassifierResult) -> Iterator[Block]:
    data = result.data
    yield Paragraph(
        f"Data: {data.name}. {sum(data.train):,} training and {sum(data.test):,} test files, drawn at "
        f'{data.side} px. Targeted attacks and the backdoor aim at "{data.target}". '
        "Brackets hold 95% intervals."
    )
    if data.stand_in:
        yield Paragraph("The stand-in holds no malware. Its figures say nothing of a malware set.", "warning")
    yield from (Paragraph(note, "note") for note in data.notes)
    if not result.finished:
        yield Paragraph("The run did not finish. What is missing here was not tested.", "warning")
    yield from (Paragraph(problem, "warning") for problem in result.problems)


def _threats(result: ClassifierResult) -> Iterator[Block]:
    if not (threats := result.threats):
        return
    title = _titled("Attacker's success, on files that were classed rightly before", result)
    rows = [(t.name, t.attack, _shown(t.before), t.defence, _shown(t.after)) for t in threats]
    yield Table(title, ("threat", "attack", "before", "defence", "after"), rows)
    before, after = [_percent(t.before) for t in threats], [_percent(t.after) for t in threats]
    yield Bars(title, "%", [t.name for t in threats], {"before": before, "after the defence": after})
    yield Paragraph("These are floors: a stronger attacker can only do better.", "note")


def _models(result: ClassifierResult) -> Iterator[Block]:
    rows = [
        (
            model.role,
            model.architecture,
            str(model.accuracy),
            f"{mean(each.value or 0 for each in model.recall):.0%}",
            "yes" if model.learned else "NO",
        )
        for model in result.models
    ]
    head = "model", "architecture", "accuracy", "mean over classes", "learned"
    yield Table(_titled("Clean test files", result), head, rows)
    pair = [model for model in result.models if model.role in ("standard", "hardened")]
    by_class = [
        (name, str(result.data.train[index]), *(str(model.recall[index]) for model in pair))
        for index, name in enumerate(result.data.classes)
    ]
    head_by_class = "class", "training files", *(model.role for model in pair)
    yield Table(_titled("Accuracy by class", result), head_by_class, by_class)
    for model in pair:
        if lost := result.missed_classes(model.role):
            yield Paragraph(
                f"With no attack at all, the {model.role} model misses most files of: {', '.join(lost)}. "
                "Success rates leave those files out, so read its accuracy under attack too.",
                "warning",
            )


def _success(attack: ClassifierAttack, outcome: AttackOutcome | None) -> str:
    if outcome and attack.targeted:
        return f"{outcome.success}; any error {outcome.any_error}"
    return _shown(outcome.success if outcome else None)


def _attacks(result: ClassifierResult) -> Iterator[Block]:
    if not result.attacks:
        return
    rows = [(a.name, a.budget, _success(a, a.standard), _success(a, a.hardened)) for a in result.attacks]
    head = "attack", "budget", "standard", "hardened"
    yield Table(_titled("Success of each attack", result), head, rows)
    yield Paragraph(
        "Only the append-only attacks yield a file. The others change the picture. Each row is one attack "
        "alone, so a single start at 16/255 or 32/255 can miss a file that restarts broke at 8/255.",
        "note",
    )
    if carried := [(a.name, _success(a, a.surrogate)) for a in result.attacks if a.surrogate]:
        title = _titled("Transfer attacks on the surrogate itself", result)
        yield Table(title, ("attack", "success"), carried)
    if weak := result.weak_transfers:
        yield Paragraph(
            f"These attacks break under {STRONG_TRANSFER:.0%} of files on the surrogate itself, so their low "
            f"rates on the other models are no evidence of robustness: {'; '.join(weak)}.",
            "warning",
        )
    untargeted = [attack for attack in result.attacks if not attack.targeted]
    standard = [a.standard.accuracy if a.standard else None for a in untargeted]
    hardened = [a.hardened.accuracy if a.hardened else None for a in untargeted]
    title = _titled("Accuracy under attack", result)
    left = zip(untargeted, standard, hardened, strict=True)
    yield Table(title, head, [(a.name, a.budget, _shown(one), _shown(other)) for a, one, other in left])
    series = {"standard": tuple(map(_percent, standard)), "hardened": tuple(map(_percent, hardened))}
    yield Bars(title, "%", [f"{a.name}, {a.budget}" for a in untargeted], dict(series))


def _masking(result: ClassifierResult) -> Iterator[Block]:
    if not (masking := result.masking):
        return
    if masking.signs:
        rows = [(sign.name, str(sign.files), sign.verdict) for sign in masking.signs]
        title = _titled("Signs that the hardened model only hides its gradients", result)
        yield Table(title, ("files that", "share", "verdict"), rows)
    words = f"Gradient masking: {masking.verdict}. {masking.reason}"
    yield Paragraph(words, "plain" if masking.verdict == "no sign" else "warning")


def _smoothing(result: ClassifierResult) -> Iterator[Block]:
    if not (smoothing := result.smoothing):
        return
    title = _titled("Certified accuracy under randomised smoothing", result)
    rows = [(f"{point.radius:.3f}", str(point.accuracy)) for point in smoothing.curve]
    yield Table(title, ("L2 radius", "right and certified"), rows)
    points = [(point.radius, _percent(point.accuracy) or 0) for point in smoothing.curve]
    yield Lines(title, "L2 radius", "% of files", {"smoothed": points})
    yield Paragraph(
        f"Noise {smoothing.sigma}, {smoothing.draws:,} draws a file; each certificate is wrong with "
        f"probability {smoothing.alpha} at most. Abstained: {smoothing.abstained}."
    )
    moved = smoothing.append_radius
    yield Paragraph(
        "The certificate is for the vote of the noise-trained model, not for the standard or hardened one. "
        f"These draws can certify a radius of {smoothing.largest_radius:.2f} at most. The pixel attacks "
        f"may move an image by {smoothing.pixel_budget_radius:.2f}"
        + (f", and appending bytes moved it by {moved:.2f} (median)" if moved is not None else "")
        + ". It says nothing of poisoned training data.",
        "warning",
    )


def _backdoor(result: ClassifierResult) -> Iterator[Block]:
    clean, poisoned = result.model("standard"), result.model("backdoored")
    if not (clean and poisoned and (backdoor := result.backdoor)):
        return
    title = f"Clean-label backdoor in {backdoor.poisoned} of {backdoor.training_files:,} training files"
    rows = [
        ("standard", str(clean.accuracy), str(backdoor.control)),
        ("backdoored", str(poisoned.accuracy), str(backdoor.triggered)),
    ]
    head = "model", "clean accuracy", f'sent to "{result.data.target}" by the trigger'
    yield Table(_titled(title, result), head, rows)
    yield Paragraph(
        f"The clean holdout {'passes' if backdoor.passes_holdout else 'rejects'} the backdoored model. "
        f"The trigger test {_TRIGGER_TEST[backdoor.trigger_test]}. "
        "That test is given the trigger, and would miss another. "
        "A rollback leaves the standard model's rate, as any appended bytes move some files."
    )
    if backdoor.trigger_test != "found":
        yield Paragraph(UNPROVED_BACKDOOR, "warning")
