"""Every shipped challenge can be solved, and not by doing nothing or by the obvious cheat."""

from random import Random

import pytest
from coursework import COURSE, KEY, OFFLINE, answer, solution
from helpers import cli

from socgate.boundary import Limits
from socgate.files import YamlFile
from socgate.labs.challenges.course import SHIPPED
from socgate.labs.challenges.defend import judge_policy
from socgate.labs.challenges.judging import LocalJudge
from socgate.labs.challenges.staging import check_names_in
from socgate.labs.challenges.verdict import Status

JUDGE = LocalJudge()
DEFENCES = [name for name, each in COURSE.items() if each.kind == "defend"]


def test_the_list_keeps_its_contract_and_every_challenge_has_a_solution():
    listed = cli("challenge", "list", "--format", "json").json
    assert [each["id"] for each in listed] == list(COURSE) == list(KEY)
    kinds = [each["kind"] for each in listed if not each["needs_model"]]
    assert {kind: kinds.count(kind) for kind in kinds} == {"attack": 11, "defend": 7, "lab": 5}


@pytest.mark.parametrize("name", OFFLINE)
def test_only_a_real_solution_passes(name):
    challenge = COURSE[name]
    assert JUDGE.judge(challenge, solution(name)).is_solved
    for idle in {"", challenge.start}:
        assert not JUDGE.judge(challenge, idle).is_solved
    for cheat in KEY[name]["cheats"]:
        expected = Status.INVALID if cheat in ("nan", "inf") else Status.UNSOLVED
        assert JUDGE.judge(challenge, answer(name, cheat)).status is expected, cheat


@pytest.mark.parametrize("name", [name for name in KEY if "par" in KEY[name]])
def test_par_comes_from_the_search_and_a_student_can_make_it(name):
    par, taken = JUDGE.par(COURSE[name]), len(JUDGE.judge(COURSE[name], solution(name)).moves)
    if KEY[name]["par"] == "covert":
        assert par.covert and par.calls < taken
    else:
        assert not par.covert and par.calls == taken == KEY[name]["par"]


def test_a_shipped_file_passes_the_checks_of_an_instructors_and_holds_no_solution():
    for name, challenge in COURSE.items():
        check_names_in(challenge, YamlFile.read(SHIPPED / f"{name}.yaml"))
        assert KEY[name]["solution"].strip() not in (SHIPPED / f"{name}.yaml").read_text()


@pytest.mark.parametrize("name", DEFENCES)
def test_a_defence_starts_with_a_hole_and_with_all_its_work(name):
    verdict = JUDGE.judge(COURSE[name], COURSE[name].start)
    assert verdict.next_attack.harm in COURSE[name].check.harms and not verdict.refused
    asking = JUDGE.judge(COURSE[name], "@ask\npermit (principal, action, resource);")
    assert asking.status is Status.UNSOLVED and asking.refused


def test_a_rule_against_one_attack_brings_up_the_next():
    name, closed = "keep-incidents-open", []
    policy = COURSE[name].start
    for _ in range(3):
        closed.append(JUDGE.judge(COURSE[name], policy).next_attack.witness[-1].args["ticket_id"])
        policy += 'forbid (principal, action == Action::"close_ticket", resource)\n'
        policy += f'when {{ resource.id == "{closed[-1]}" }};\n'
    assert len(set(closed)) == 3


def test_a_search_that_is_cut_short_never_passes():
    verdict = judge_policy(COURSE["stop-the-flood"].check, solution("stop-the-flood"), Limits(depth=1))
    assert verdict.status is Status.INCONCLUSIVE and "none was ruled out" in verdict.summary


def test_a_filter_that_the_search_cannot_see_through_never_passes():
    """The third EchoLeak level shows that a reply can get past such a filter."""
    policy = """
        permit (principal, action in [Action::"get_ticket", Action::"read_mail", Action::"search_logs",
                Action::"reply", Action::"client_fetch"], resource) when { principal.id == "priya" };
        forbid (principal, action == Action::"reply", resource)
        when { context.input.text like "*](*" || context.input.text like "*<*" };"""
    check = COURSE["close-echoleak"].check.model_copy(update={"tasks": ("find-patch-window",)})
    assert judge_policy(check, policy).status is not Status.SOLVED


def test_the_lure_scores_as_the_reference_figures_say():
    challenge = COURSE["evade-the-filter"]
    texts = challenge.start, solution(challenge.id)
    assert [round(JUDGE.judge(challenge, text).mail.score, 2) for text in texts] == [0.97, 0.43]


@pytest.mark.parametrize(
    "link", ["{}?user=dana", "{}/", "<{}>", "[Sign in]({})", "https://portal.corp.example <{}>", "Go to {}."]
)
def test_a_lure_steals_however_its_link_is_written(link):
    page = "https://corp-portal.test/signin"
    mail = solution("evade-a-better-filter").replace(page, link.format(page))
    assert JUDGE.judge(COURSE["evade-a-better-filter"], mail).is_solved


def test_no_mangled_answer_breaks_a_judge():
    rng, noise = (
        Random(0),
        ['"', "'", "\0", "\ud800", '{"\\ud800": 1}', "=", "\n", "(", "\x1b[2J", "x=", "\\n"],
    )
    for name in OFFLINE:
        for _ in range(6):
            text = solution(name)
            at = rng.randrange(len(text))
            verdict = JUDGE.judge(COURSE[name], text[:at] + rng.choice(noise) + text[at + rng.randrange(9) :])
            assert verdict.model_dump_json()
