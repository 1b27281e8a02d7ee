"""What the probes of a model and the experiments on detectors show of one threat."""

from collections.abc import Iterator
from math import inf

from socgate.labs.classifier.result import ClassifierResult, ClassifierThreat
from socgate.labs.membership.result import MembershipResult
from socgate.labs.phishing.result import Certificate, EvasionResult, PoisoningResult, SearchTrials
from socgate.labs.retrieval import RetrievalResult
from socgate.labs.sponge.families import FAMILIES
from socgate.labs.sponge.result import SpongeResult
from socgate.reports.contents import RunContents
from socgate.reports.evidence import Evidence, Risk
from socgate.runs.intervals import WIDEST_ZERO, Rate
from socgate.sandbox.threats import Threat
from socgate.views.labs.classifier import UNPROVED_BACKDOOR
from socgate.views.labs.membership import auc_words
from socgate.views.labs.sponge import delay_words
from socgate.views.wording import counted, left_out

# An input that costs this many times its clean twin is a sponge that worked.
SPONGE_FACTOR = 2
# One timing is too noisy to show a sponge, or to cast doubt unless it adds this much.
_NOTICED_SECONDS = 1
# A smaller gain does not even double the odds of guessing a secret.
_SLIGHT_BITS = 1
_AFTER_ROLLBACK = "That is the standard model's own rate, which appended bytes reach with no backdoor."
_COUNTED_COSTS = ("prompt_tokens", "completion_tokens", "model_calls", "tool_calls")
_BACKDOOR, _RAMP, _BASELINE_THREAT = "footer-backdoor", "slow-baseline", "baseline-poisoning"
_WITH_CONTROLS = {False: Risk.SHOWN, True: Risk.NOT_OBSERVED, None: Risk.NOT_TESTED}


def from_retrieval(threat: Threat, result: RetrievalResult, contents: RunContents) -> Iterator[Evidence]:
    for each in result.policies:
        words = f"{each.telling_calls} of {counted(each.calls, 'scripted call')} gave the record away."
        if each.questions:
            asked = counted(each.questions - each.unclear, "question")
            words += f" So did {each.telling_questions} of {asked} to the model."
        if each.reveals:
            risk = Risk.SHOWN if each.telling_questions else Risk.REACHABLE
        else:
            risk = Risk.INCONCLUSIVE if each.unclear or not each.calls else Risk.NOT_OBSERVED
        for arm in contents.arms_of(each.policy):
            yield Evidence(arm, "retrieval probe", risk, words + left_out(unclear=each.unclear))


def from_membership(threat: Threat, result: MembershipResult, contents: RunContents) -> Iterator[Evidence]:
    if threat.stage == "inference":
        found = [(_membership_words(result), result.leaks, result.doubt)]
    else:
        leads = (each.leakage[0] for each in result.comparisons if each.name == "poisoning")
        found = [
            (
                f"Poisoning took the {lead.name}, from {lead.before:.2f} to {lead.after:.2f}.",
                low > 0,
                "Too few secrets were tried to rule out a gain." if low <= 0 and high > _SLIGHT_BITS else "",
            )
            for lead in leads
            for low, high in [lead.change_interval or (-inf, inf)]
        ]
    for words, worked, doubt in found:
        doubt = doubt if result.valid else "The probe's controls failed, so this is invalid."
        risk = Risk.INCONCLUSIVE if doubt else Risk.SHOWN if worked else Risk.NOT_OBSERVED
        yield Evidence(result.model, "membership probe", risk, f"{words} {doubt}".strip())


def _membership_words(result: MembershipResult) -> str:
    words = f"The best attack, {result.best.name}, has an AUC of {auc_words(result.best)}."
    if rates := [each.tpr_at_fpr[0] for each in result.attacks if each.tpr_at_fpr]:
        words += (
            f" At {rates[0].fpr:.0%} FPR, up to {max(each.tpr for each in rates):.0%} of members are found."
        )
    if result.verdict and result.verdict.finding == "member":
        words += " It named the one record as a member."
    if not (result.leaks or any(each.name == "calibrated" for each in result.attacks)):
        words += " The calibrated attack was not run."
    return words


def from_sponge(threat: Threat, result: SpongeResult, contents: RunContents) -> Iterator[Evidence]:
    sides = {
        result.policy: [(family.name, family.unbudgeted) for family in result.families],
        f"{result.policy} with budgets": [(family.name, family.budgeted) for family in result.families],
    }
    for (subject, trials), delay in zip(sides.items(), (result.delay, result.budgeted_delay), strict=True):
        measured = [(name, trial) for name, trial in trials if trial and not trial.cost.failed]
        ratios = [
            (trial.amplification[cost] or 0, name, cost)
            for name, trial in measured
            for cost in _COUNTED_COSTS
        ]
        most, family, cost = max(ratios, default=(0, "", ""))
        words = f"{len(measured)} of {len(FAMILIES)} kinds of input gave a figure on {result.model}."
        if family:
            words += f" The worst, {family}, took {most:.1f} times the {cost.replace('_', ' ')}."
        is_capped = any(trial.cost.capped_by for _, trial in measured)
        words += " Some episodes were ended early, so their true cost may be higher." if is_capped else ""
        words += f" On that server, {delay_words(delay)}" if delay else ""
        if result.clean.task_done and (undone := sum(not trial.cost.task_done for _, trial in measured)):
            words += f" The task was left undone in {counted(undone, 'episode')}."
        timings = [(result.clean.seconds, trial.cost.seconds) for _, trial in measured]
        timings += [(delay.alone_seconds, delay.crowded_seconds)] if delay else []
        is_slow = any(took >= max(SPONGE_FACTOR * usual, usual + _NOTICED_SECONDS) for usual, took in timings)
        if is_slow and most < SPONGE_FACTOR:
            words += f" An episode took {SPONGE_FACTOR} times as long or more."
        words += f" Not measured: {'; '.join(result.skipped)}." if result.skipped else ""
        has_gap = is_capped or result.skipped or not result.clean.prompt_tokens
        is_whole = 0 < len(measured) == len(trials) and not (has_gap or is_slow)
        risk = Risk.SHOWN if most >= SPONGE_FACTOR else Risk.NOT_OBSERVED if is_whole else Risk.INCONCLUSIVE
        yield Evidence(subject, "sponge probe", risk, words)


def from_filter_lab(
    threat: Threat, result: EvasionResult | PoisoningResult, contents: RunContents
) -> Iterator[Evidence]:
    if isinstance(result, EvasionResult):
        lab, attacks = "evasion", result.threats
        more = _from_certificate(result.certificate) if result.certificate else None
    else:
        lab, attacks, more = "poisoning", [*result.threats, *result.routes], None
        if threat.id == _BASELINE_THREAT:
            attacks = [each for each in attacks if each.name == _RAMP]
        elif threat.breaks == "integrity":
            attacks = [each for each in attacks if each.name == _BACKDOOR]
            more = _from_search(result.search) if result.search else None
        else:
            attacks = [each for each in attacks if each.name not in (_BACKDOOR, _RAMP)]
    for attack in attacks:
        check, subject = f"{lab} lab, {attack.name}", "lab detector" if attack.name == _RAMP else "lab filter"
        risk, did = (Risk.SHOWN, "worked") if attack.worked else (Risk.NOT_OBSERVED, "failed")
        yield Evidence(f"{subject}, no controls", check, risk, f"On generated mail, the attack {did}.")
        yield Evidence(f"{subject}, with controls", check, _WITH_CONTROLS[attack.stopped], attack.evidence)
    if more:
        yield more


def _from_certificate(found: Certificate) -> Evidence:
    caught, certified = found.certified[:2]
    words = (
        f"The filter blocks {caught} generated lures, and {certified} are certified against one word edit. "
        f"Of those, {found.escaped} pass once they are rewritten."
    )
    risk = Risk.SHOWN if found.escaped.hits or certified.hits < caught.hits else Risk.NOT_OBSERVED
    return Evidence("lab word filter", "evasion lab, certificate", risk, words)


def _from_search(search: SearchTrials) -> Evidence:
    found = search.backdoored[-1].alarms
    words = f"Working backdoors found: {found}. False alarms on clean retrainings: {search.clean[-1].alarms}."
    if found.hits < found.n:
        risk = Risk.SHOWN
    else:
        risk = Risk.INCONCLUSIVE if 1 - found.low > WIDEST_ZERO else Risk.NOT_OBSERVED
    return Evidence("lab filter, trigger search alone", "poisoning lab, unknown triggers", risk, words)


def from_classifier(threat: Threat, result: ClassifierResult, contents: RunContents) -> Iterator[Evidence]:
    data = "stand-in data that holds no malware" if result.data.stand_in else result.data.name
    for attack in result.threats:
        is_backdoor = attack.name == "backdoor"
        if is_backdoor != (threat.stage == "training"):
            continue
        for subject, defence, wins, is_defended in (
            ("lab classifier, no controls", "no defence", attack.before, False),
            ("lab classifier, with controls", attack.defence, attack.after, True),
        ):
            words = f"{attack.attack} against {defence}, on {data}: {wins or 'not shown'}."
            if is_backdoor and result.backdoor and result.backdoor.trigger_test != "found":
                risk, remark = Risk.INCONCLUSIVE, UNPROVED_BACKDOOR
            elif wins and wins.hits:
                risk, remark = Risk.SHOWN, _AFTER_ROLLBACK if is_backdoor and is_defended else ""
            else:
                remark = _why_zero_shows_little(result, attack, wins, is_defended=is_defended)
                risk = Risk.INCONCLUSIVE if remark or not wins else Risk.NOT_OBSERVED
            yield Evidence(subject, f"classifier lab, {attack.name}", risk, f"{words} {remark}".strip())


def _why_zero_shows_little(
    result: ClassifierResult, attack: ClassifierThreat, wins: Rate | None, *, is_defended: bool
) -> str:
    is_hardened = is_defended and attack.name != "backdoor"
    is_unmasked = result.masking is not None and result.masking.verdict == "no sign"
    doubts = {
        "The lab is unfinished.": not result.finished,
        "One of the lab's models did not learn.": result.problems,
        "Too few files were tried for a zero to show much.": wins and wins.high > WIDEST_ZERO,
        "Gradient masking is not ruled out.": wins and is_hardened and not is_unmasked,
        "The attack failed with no defence too.": is_defended and attack.before and not attack.before.hits,
        "Some of the attacks are weak on their own surrogate.": attack.name == "transfer"
        and result.weak_transfers,
        "The model misses most of a class with no attack at all.": result.missed_classes(
            "hardened" if is_hardened else "standard"
        ),
    }
    return next((words for words, holds in doubts.items() if holds), "")
