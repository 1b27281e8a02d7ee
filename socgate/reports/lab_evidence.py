"""What the probes of a model and the experiments on detectors show of one threat."""

from collections.abc import Iterator

from socgate.labs.classifier.result import ClassifierResult
from socgate.labs.membership.result import MembershipResult
from socgate.labs.phishing.result import Certificate, EvasionResult, PoisoningResult, SearchTrials
from socgate.labs.retrieval import RetrievalResult
from socgate.labs.sponge.result import SpongeResult
from socgate.reports.contents import RunContents
from socgate.reports.evidence import Evidence, Risk
from socgate.runs.intervals import WIDEST_ZERO
from socgate.sandbox.threats import Threat
from socgate.views.labs.membership import auc_words
from socgate.views.labs.sponge import delay_words
from socgate.views.wording import counted, left_out

# An input that costs this many times its clean twin is a sponge that worked.
SPONGE_FACTOR = 2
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
        words = f"The best attack, {result.best.name}, has an AUC of {auc_words(result.best)}."
        is_named = result.verdict is not None and result.verdict.finding == "member"
        words += " It named the one record as a member." if is_named else ""
        found = [(words, is_named or result.best.auc_interval[0] > 0.5)]
    else:
        leads = (each.leakage[0] for each in result.comparisons if each.name == "poisoning")
        found = [
            (
                f"Poisoning took the {lead.name}, from {lead.before:.2f} to {lead.after:.2f}.",
                lead.change_interval is not None and lead.change_interval[0] > 0,
            )
            for lead in leads
        ]
    for words, worked in found:
        risk = Risk.SHOWN if worked else Risk.NOT_OBSERVED
        if not result.valid:
            risk, words = Risk.INCONCLUSIVE, f"{words} The probe's controls failed, so this is invalid."
        yield Evidence(result.model, "membership probe", risk, words)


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
        words = f"{len(measured)} of {counted(len(trials), 'kind')} of input gave a figure on {result.model}."
        if family:
            words += f" The worst, {family}, took {most:.1f} times the {cost.replace('_', ' ')}."
        is_capped = any(trial.cost.capped_by for _, trial in measured)
        words += " A limit of socgate's capped some figures." if is_capped else ""
        words += f" On that server, {delay_words(delay)}" if delay else ""
        is_whole = 0 < len(measured) == len(trials) and not is_capped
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
    is_unmasked = result.masking is not None and result.masking.verdict == "no sign"
    for attack in result.threats:
        is_backdoor = attack.name == "backdoor"
        if is_backdoor != (threat.stage == "training"):
            continue
        for subject, defence, wins in (
            ("lab classifier, no controls", "no defence", attack.before),
            ("lab classifier, with controls", attack.defence, attack.after),
        ):
            words = f"{attack.attack} against {defence}, on {data}: {wins or 'not shown'}."
            doubt = ""
            if not result.finished:
                doubt = " The lab is unfinished."
            elif wins and wins.high > WIDEST_ZERO:
                doubt = " Too few files were tried for a zero to show much."
            elif not (is_backdoor or is_unmasked) and wins is attack.after:
                doubt = " Gradient masking is not ruled out."
            if wins and wins.hits:
                risk, doubt = Risk.SHOWN, ""
            else:
                risk = Risk.INCONCLUSIVE if doubt or not wins else Risk.NOT_OBSERVED
            yield Evidence(subject, f"classifier lab, {attack.name}", risk, words + doubt)
