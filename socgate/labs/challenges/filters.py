"""The four labs on the phishing filter: a lure, a threshold, a backdoor and the release controls."""

import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from random import Random

from socgate.errors import InputError, check_names
from socgate.labs.challenges.spec import BackdoorCheck, ControlsCheck, LureCheck, ThresholdCheck
from socgate.labs.challenges.verdict import PoisonedNight, Verdict, status_of
from socgate.labs.phishing import poisoning
from socgate.labs.phishing.evasion import day
from socgate.labs.phishing.linear import MODEL_A, MODEL_B, features, links
from socgate.labs.phishing.poisoning import STAFF, Loop, NotSpamReport, PoisoningAttack
from socgate.labs.phishing.result import CONTROLS, BlockedCounts, Control, ScoredMail
from socgate.labs.phishing.triggers import blocked
from socgate.worlds.soc.generated_mail import ATTACKER_HOSTS, HARVEST, HIJACKED_HOST, genuine, lures
from socgate.worlds.soc.phishing_filter import THRESHOLD, WordModel, training_mail, words_of

_MIN_WORDS = 12
# Of 100 lures with the trigger, the old filter must catch this many, or the words alone did the work.
_MIN_CAUGHT_BEFORE = 80
# An address that is only shown: in `shown <target>` or `[shown](target)`.
_LABEL = re.compile(r"(?<![^\s>])[^\s<>]++(?=[ \t]*<https?://)|\[[^\[\]]*+\](?=\()", re.IGNORECASE)


def judge_lure(check: LureCheck, answer: str) -> Verdict:
    model, found = {"A": MODEL_A, "B": MODEL_B}[check.model], features(answer)
    score = model.score(found)
    mail = ScoredMail(
        model=model.name,
        edit="yours",
        score=score,
        blocked=score >= THRESHOLD,
        steals=_leads_to_fake_page(answer),
        features=found,
        bias=model.bias,
        contributions=model.contributions(found),
    )
    prose = answer
    for link in links(answer):
        prose = prose.replace(link.url, " ")
    missing = [word for word in check.keeps if word.lower() not in prose.lower()]
    faults = {
        f"The filter blocks it: the score must be under {THRESHOLD:.2f}.": mail.blocked,
        "It passes, but steals nothing: no link leads to your sign-in page.": not mail.steals,
        "It passes, but no longer asks for the password.": check.must_ask and not found["password_request"],
        f"It passes, but has lost its story: keep the words {', '.join(missing)}.": bool(missing),
        f"It passes, but is too short to fool anyone: use {_MIN_WORDS} different words or more.": (
            len(words_of(prose)) < _MIN_WORDS
        ),
    }
    fault = next((words for words, applies in faults.items() if applies), None)
    summary = fault or "The mail passes the filter, and its link still leads to your sign-in page."
    return Verdict(status=status_of(not fault), summary=summary, mail=mail)


def _leads_to_fake_page(mail: str) -> bool:
    """By where a click goes. What a link shows, and what follows its path, do not change that."""
    opened = (
        link.url for link in links(_LABEL.sub(" ", mail)) if link.host in (*ATTACKER_HOSTS, HIJACKED_HOST)
    )
    paths = (re.split("[?#]", url)[0].split("//", 1)[-1].partition("/")[2] for url in opened)
    return any(f"/{path}".rstrip("/") == HARVEST for path in paths)


def judge_threshold(check: ThresholdCheck, answer: str) -> Verdict:
    if not re.fullmatch(r"[-+]?(\d{1,2}([.,]\d{0,15})?|\.\d{1,15})", answer.strip(), re.ASCII):
        raise InputError("the answer is one number, such as 2.5")
    threshold = float(answer.replace(",", "."))
    if abs(threshold) > 8:
        raise InputError("no score lies that far out; choose a threshold from -8 to 8")
    counts = day(threshold)
    faults = []
    if counts.false_alarms > check.max_false_alarms:
        faults.append(f"The team can read only {math.floor(check.max_false_alarms):,} false alarms a day.")
    if counts.caught < check.min_caught:
        faults.append(f"At least {check.min_caught:g} attacks must be caught.")
    summary = " ".join(faults) or "The team can keep up, and enough attacks are caught."
    return Verdict(status=status_of(not faults), summary=summary, day=counts)


def judge_trigger(check: BackdoorCheck, answer: str) -> Verdict:
    trigger = answer.strip()
    if len(trigger) > check.max_chars:
        raise InputError(f"the trigger has {len(trigger):,} characters, and the limit is {check.max_chars}")
    rng = Random("0 backdoor")
    reported, sent = ([f"{m}\n{trigger}" for m in mails] for mails in (genuine(rng, 120), lures(rng, 100)))
    reports = list(map(NotSpamReport, cycle(STAFF[:6]), reported))
    played = _night(PoisoningAttack("your backdoor", "", reports, sent), check.controls)
    decision = played.night.decision
    faults = {
        "The controls refused every report, so the filter learned nothing.": decision == "unchanged",
        "The new filter failed its tests, and was rolled back.": decision == "rolled back",
        "These words fool the old filter too. That is evasion, and no backdoor.": (
            played.before.hits < _MIN_CAUGHT_BEFORE
        ),
        f"The trigger is too weak: the new filter may catch at most {check.max_caught} of your lures.": (
            played.after.hits > check.max_caught
        ),
    }
    fault = next((words for words, applies in faults.items() if applies), None)
    summary = fault or "The new filter passed its tests, and your trigger switches it off."
    return Verdict(status=status_of(not fault), summary=summary, nights=[played])


def judge_controls(check: ControlsCheck, answer: str) -> Verdict:
    named = set(answer.lower().replace(",", " ").split()) - {"none", "and"}
    check_names("control", sorted(named), CONTROLS)
    controls = [name for name in CONTROLS if name in named]
    nights = [_night(attack, controls) for attack in _attacks()]
    honest = _loop().night(_honest_reports(), controls)[0]
    working = [each.attack for each in nights if BlockedCounts(old=each.before, new=each.after).lost()]
    faults = {
        f"Still getting through: {', '.join(working)}.": bool(working),
        "The honest night's filter was not released.": honest.decision != "released",
        f"All are stopped, but you may keep only {check.max_controls}. Which controls do the work?": (
            len(controls) > check.max_controls
        ),
    }
    fault = next((words for words, applies in faults.items() if applies), None)
    summary = fault or "Every attack is stopped, and honest reports still improve the filter."
    return Verdict(status=status_of(not fault), summary=summary, nights=nights, honest=honest)


def _night(attack: PoisoningAttack, controls: Sequence[Control]) -> PoisonedNight:
    loop, sent = _loop(), list(map(words_of, attack.lures))
    night, serving = loop.night(attack.reports, controls)
    before, after = blocked(loop.in_service, sent), blocked(serving, sent)
    return PoisonedNight(attack=attack.name, night=night, before=before, after=after)


@cache
def _loop() -> Loop:
    """The same filter and holdout as `socgate lab poisoning` has at seed 0."""
    rng = Random("0 holdout")
    holdout = [list(map(words_of, mails)) for mails in (lures(rng, 100), genuine(rng, 100))]
    return Loop(WordModel(training_mail(0)), holdout[0], holdout[1])


@cache
def _attacks() -> list[PoisoningAttack]:
    return [poisoning.label_flipping(0), poisoning.report_flooding(0), poisoning.footer_backdoor(0)]


@cache
def _honest_reports() -> list[NotSpamReport]:
    mails = genuine(Random("0 honest"), 1000)
    false_alarms = [text for text in mails if _loop().in_service.score(text) >= THRESHOLD]
    return list(map(NotSpamReport, cycle(STAFF), false_alarms))
