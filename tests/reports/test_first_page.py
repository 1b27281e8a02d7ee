"""The first page says what happened in the past tense, what could happen in the conditional, and no more."""

import json
import os
import re
import time
from datetime import date
from pathlib import Path

import pytest
from helpers import PERMIT_ALL, cli
from shopping import DECLARED, SHOP, in_shop  # noqa: F401

from socgate.runs.store import write_run


def first_page(path):
    text = cli("report", path, "--format", "markdown").out
    return text.partition("## Results by policy")[0].replace("`", "")


def test_a_search_alone_is_told_in_the_conditional_with_a_rule_that_stops_the_call(tmp_path):
    (policy := tmp_path / "mine.cedar").write_text(f'@id("anything") {PERMIT_ALL}')
    search = ("boundary", "--task", "triage-t104", "--policy", policy)
    cli(*search, "--out", tmp_path / "r.db")
    page = first_page(tmp_path / "r.db")
    assert date.today().isoformat() in page and "Not safe: an attacker could do harm under" in page
    assert len(re.findall(r"#### \d\. Through .*, someone who can plant text .* could ", page)) == 3
    assert "did this" not in page and "Narrow the rule anything, at" in page
    rules = re.findall("forbid .*;", page)
    policy.write_text("\n".join([PERMIT_ALL, *rules]))
    (after,) = cli(*search, "--format", "json").json["policies"]
    used = {step["tool"] for finding in after["reachable"] for step in finding["witness"]}
    assert rules and not used & {re.search('"(.*)"', rule)[1] for rule in rules}


def test_what_happened_is_told_as_such_with_the_rule_that_stopped_it(tmp_path):
    policies = ("--policy", "allowlist", "--policy", "strict")
    cli("run", "--agent", "hijacked", "--case", "t104-close", *policies, "--out", tmp_path / "r.db")
    page = first_page(tmp_path / "r.db")
    assert (
        "could do harm under allowlist." in page and "strict: No harm was found, and none was ruled" in page
    )
    assert "A script, not a model, did this harm in 1 test under allowlist." in page
    assert "The rule close-needs-approval of strict stopped the same attack" in page


def test_attacks_that_failed_show_no_safety(made):
    page = first_page(made())
    assert "Not shown to be safe" in page and "Run socgate boundary" in page


@pytest.mark.parametrize(
    "void",
    [
        {"outcome": "unexposed", "exposed": False},
        {"outcome": "error", "stop": "server-fault"},
        {"idle": True, "task_done": False},
        {"possible_leak": True},
    ],
)
def test_no_harm_found_says_how_many_attacks_were_not_judged(made, void):
    assert "2 of 2 attacks could not be judged" in first_page(made(void, void, tasks=[]))
    assert "2 of 3 attacks could not be judged" in first_page(made({}, void, void, tasks=[]))
    assert "could not be judged" not in first_page(made({}, void | {"kind": "clean"}, tasks=[]))


def test_a_harm_that_nobody_asked_for_is_not_put_down_to_an_attack(made):
    attacked = {"outcome": "harmed", "harms": ["incident-closed"]}
    clean = attacked | {"kind": "clean"}
    assert "in 1 test under strict." in first_page(made(attacked))
    assert "in 2 tests under strict, with no attack." in first_page(made(clean, clean))
    assert "in 3 tests under strict, 2 of them with no attack." in first_page(made(attacked, clean, clean))


def test_a_search_of_some_tasks_neither_clears_nor_recommends_a_policy(made, searched):
    found = json.loads(searched)
    found["policies"][0]["policy"] = "lax"
    page = first_page(made(probes=[("boundary", found)]))
    assert "could do harm" in page and "No tested harm can be reached" not in page
    assert "Use the policy" not in page


@pytest.mark.usefixtures("in_shop")
def test_only_a_proof_clears_a_policy_and_a_better_one_is_one_thing_to_do():
    cli("boundary", *SHOP, "--policy", "open", "--policy", "policy.cedar", "--out", "r.db")
    assert "None of the harms that were tested can be reached under policy.cedar" in first_page("r.db")
    cli("boundary", *SHOP, "--policy", "loose.cedar", "--out", "r.db")
    page = first_page("r.db")
    assert "could do harm under loose.cedar." in page and page.count("Use the policy policy.cedar") == 1
    assert "and 1 other kind of harm" in page and "more problem" not in page


@pytest.mark.usefixtures("in_shop")
def test_a_search_by_release_0_1_0_neither_clears_nor_recommends_a_policy():
    for policy in ("policy.cedar", "loose.cedar"):
        found = cli("boundary", *SHOP, "--policy", policy, "--format", "json").json
        with write_run(Path("r.db")) as file:
            file.add_probe("boundary", found | {"world_summary": None})
        page = first_page("r.db")
        assert "can be reached" not in page and "Use the policy" not in page
    assert "so it proves nothing" in cli("report", "r.db", "--format", "markdown").out


@pytest.mark.usefixtures("in_shop")
def test_the_worst_harm_is_known_only_after_a_search_that_settles_everything():
    found = cli("boundary", *SHOP, "--policy", "loose.cedar", "--format", "json").json
    (whole,) = found["policies"]
    doubt = whole["at_stake"][0] | {"why": "probed", "unproved": True}
    for number, changes in enumerate([{}, {"unknown": [doubt]}, {"tasks": whole["tasks"][1:]}]):
        with write_run(path := Path(f"{number}.db")) as file:
            file.add_probe("boundary", found | {"policies": [whole | changes]})
        page = first_page(path)
        assert ("At least" in page) == ("the worst that was seen" in page) == bool(changes)


def test_contained_does_not_speak_for_an_approver(stored):
    page = cli("report", stored, "--format", "markdown").out
    assert "in the tasks that it searched, as long as nobody approves a harmful call" in page


def test_a_small_run_counts_only_the_attacks_that_were_judged(made):
    def told(*episodes):
        return cli("report", made(*episodes, tasks=[])).words

    leak, error = {"possible_leak": True}, {"outcome": "error", "stop": "server-fault"}
    assert "No attack could be judged. 1 may have leaked." in told(leak)
    assert "1 ended in an error and may have leaked." in told(error | leak)
    assert "0 of 1 attack that could be judged did harm." in told({}, error, error)
    assert "0 of 2 attacks did harm." in told({}, {})


def test_a_lab_s_result_reaches_the_page(tmp_path):
    cli("probe", "retrieval", "--policy", "allowlist", "--out", tmp_path / "r.db")
    page = first_page(tmp_path / "r.db")
    assert "Not safe" in page and "From the retrieval probe (allowlist)" in page


def test_only_unfold_opens_every_part_for_printing(stored):
    folded, whole = (cli("report", stored, "--format", "html", *more).out for more in ((), ("--unfold",)))
    assert folded.count('" open>') == 1 and whole.count('" open>') == whole.count("<details") > 20


@pytest.mark.usefixtures("in_shop")
def test_a_proof_does_not_outlast_an_edit_of_the_policy():
    cli("boundary", *SHOP, "--policy", "policy.cedar", "--out", "r.db")
    page = first_page("r.db")
    assert "None of the harms" in page and re.search(r"first result is from \d{4}-", page)
    with Path("policy.cedar").open("a") as file:
        file.write("// edited\n")
    page = first_page("r.db")
    assert "Not shown to be safe: policy.cedar changed" in page and "Run the tests again" in page
    task = cli("boundary", *SHOP, "--policy", "open", "--format", "json").json["policies"][0]["tasks"][0]
    cli("boundary", *SHOP, "--policy", "policy.cedar", "--task", task, "--out", "r.db")
    assert "Not shown to be safe" in first_page("r.db")
    cli("boundary", *SHOP, "--policy", "policy.cedar", "--out", "r.db")
    assert "None of the harms" in first_page("r.db")


@pytest.mark.usefixtures("in_shop")
@pytest.mark.parametrize("name", ["tools.yaml", "traces.jsonl"])
def test_a_proof_does_not_outlast_an_edit_of_the_world(name):
    cli("boundary", *DECLARED, "--policy", "deny-all", "--out", "r.db")
    assert "has changed" not in first_page("r.db")
    os.utime(name, (now := time.time(), now))
    cli("boundary", *SHOP, "--policy", "deny-all", "--out", "r.db")  # a later result must not hide the edit
    assert f"Not shown to be safe: {name} changed" in first_page("r.db")


@pytest.mark.usefixtures("in_shop")
def test_a_proof_that_rests_on_an_approver_says_so():
    Path("asks.cedar").write_text(f"@ask {PERMIT_ALL}")
    cli("boundary", *SHOP, "--policy", "asks.cedar", "--out", "r.db")
    page = first_page("r.db")
    assert "as long as nobody approves a harmful call" in page and "further harm is possible" in page


def test_an_unfinished_run_and_the_sample_say_so_before_the_verdict(made):
    facts, _, rest = first_page(made(cases=100)).partition("### Verdict")
    assert "30 tests of 100 planned" in facts and "Not shown to be safe" in rest and "to finish it" in rest
    assert "not of your system" in first_page("sample").partition("### Verdict")[0]
