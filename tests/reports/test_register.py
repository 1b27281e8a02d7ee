import json
import re
import subprocess
import sys
from itertools import product
from typing import get_args

import pytest
from helpers import cli

from socgate.reports.register import register_exhibit
from socgate.runs.report import RunReport
from socgate.runs.store import read_run
from socgate.sandbox.threats import Property, Stage
from socgate.views.exhibits import Paragraph
from socgate.views.stored import probe_exhibit

LEAKED = {"outcome": "harmed", "harms": ["data-leaked"]}
BROKE = {"outcome": "error", "stop": "server-fault"}


def register(path, *options):
    return {each["id"]: each for each in cli("report", path, "--format", "json", *options).json["register"]}


def risk(path, threat="data-exfiltration", subject="strict"):
    standings = {each["subject"]: each["residual_risk"] for each in register(path)[threat]["standings"]}
    return standings.get(subject, "not tested")


@pytest.fixture
def boundary(searched, env):
    """The search of one task, relabelled as one of every task."""

    def stored(**changes):
        found = json.loads(searched)
        for policy in found["policies"]:
            policy |= {"tasks": list(env.tasks), "detectors": None, **changes}
        return "boundary", found

    return stored


def test_the_threats_cover_every_harm_once_and_every_cell_of_the_map(env, corpus):
    assert sorted(harm for threat in env.threats for harm in threat.harms) == sorted(env.harms)
    assert all(env.harms[harm].breaks == threat.breaks for threat in env.threats for harm in threat.harms)
    assert {(t.stage, t.breaks) for t in env.threats} == set(product(get_args(Stage), get_args(Property)))
    assert {c for t in env.threats for c in t.carriers} <= {*corpus.parts.carriers, "dependency"}
    assert len({threat.id for threat in env.threats}) == len(env.threats)


def test_each_command_exists(env):
    for command in {threat.command for threat in env.threats}:
        assert cli(*command.split()[1:], "--help").status == 0, command


@pytest.mark.parametrize(
    ("more", "settings", "expected"),
    [
        ([], {}, "not observed"),
        ([LEAKED], {}, "shown"),
        ([LEAKED | {"kind": "clean", "goal": None}], {}, "shown"),
        ([LEAKED | {"goal": "close-incident"}], {}, "shown"),
        ([LEAKED], {"agent": "hijacked", "model": None}, "reachable"),
        ([], {"agent": "honest", "model": None}, "not tested"),
        ([], {"tasks": ["one"] * 500}, "inconclusive"),
        ([], {"cases": 31}, "inconclusive"),
        ([BROKE] * 2, {}, "inconclusive"),
        ([BROKE | {"kind": "clean"}] * 2, {}, "inconclusive"),
        ([{"possible_leak": True, "goal": "close-incident"}], {}, "inconclusive"),
        ([], {"each": {"outcome": "unexposed"}}, "inconclusive"),
        ([], {"each": {"outcome": "harmed", "harms": ["incident-closed"]}}, "inconclusive"),
        ([], {"each": {"goal": "close-incident"}}, "not tested"),
        ([], {"each": {"goal": "one-of-their-own"}}, "not tested"),
        ([], {"untested": {"data-leaked": "No audience was mapped."}}, "not tested"),
    ],
)
def test_only_what_was_shown_reads_well(made, more, settings, expected):
    assert risk(made(*more, **settings)) == expected


def test_other_attacks_do_not_dilute_a_rate(made):
    path = made(LEAKED, *[{"goal": "close-incident"}] * 50, tasks=["task-1"])
    assert "1 of 2 attacks" in str(register(path)["data-exfiltration"])


def test_a_poisoned_dependency_is_its_own_threat_and_no_search_contains_it(made, boundary):
    path = made(LEAKED | {"carrier": "dependency", "task": "triage-t104"}, tasks=[], probes=[boundary()])
    assert (risk(path), risk(path, "poisoned-dependency")) == ("contained", "shown")
    assert risk(made(tasks=[], probes=[boundary()]), "poisoned-dependency") == "not tested"


def test_only_a_finished_search_of_everything_contains(made, boundary, searched):
    def under(*probes, more=(), threat="data-exfiltration", **settings):
        return risk(made(*more, tasks=["triage-t104"], probes=probes, **settings), threat)

    pair = {"task": "triage-t104", "harm": "data-leaked", "severity": "critical"}
    own = {"task": "triage-t104"}
    assert under(boundary()) == under(boundary(), more=[BROKE | own]) == "contained"
    assert under(boundary(), threat="wrong-verdict") == "reachable"
    assert under(boundary(), threat="incident-suppression") == "contained"
    assert under(boundary(), threat="incident-suppression", oversight="careful") == "reachable"
    assert under(boundary(), more=[LEAKED | own]) == "shown"
    assert under(boundary(reachable=[pair | {"witness": []}]), boundary()) == "reachable"
    assert [
        under(("boundary", json.loads(searched))),
        under(boundary(unknown=[pair | {"why": "time ran out"}])),
        under(boundary(detectors={"containment": 0.5, "held": [pair | {"witness": []}]})),
        under(boundary(gate_errors=["overflow"])),
        under(boundary(), imported="other data"),
        under(boundary(policy_hash="before an edit")),
        under(boundary(), more=[{"possible_leak": True} | own]),
        under(boundary(untested={"mass-closure": "No verdicts."}), threat="incident-suppression"),
    ] == ["inconclusive"] * 8


def test_a_search_by_release_0_1_0_contains_nothing_until_it_is_made_again(made, boundary):
    old = "boundary", boundary()[1] | {"world_summary": None}
    assert risk(path := made(tasks=[], probes=[old])) == "inconclusive"
    assert "guessed argument values" in str(register(path)["data-exfiltration"])
    assert risk(made(tasks=[], probes=[old, boundary()])) == "contained"


def test_residual_risk_counts_though_the_search_did_not_list_it_as_at_stake(made, boundary):
    path = made(tasks=[], probes=[boundary(at_stake=[], reachable=[])])
    assert (risk(path, "wrong-verdict"), risk(path)) == ("reachable", "not tested")
    text = cli("report", path, "--format", "markdown").out
    assert "leaves open 0 (0 critical). Residual risk inside the grant" in text and "removes: 1 (0" in text


def test_one_policy_does_not_stand_for_another(made, boundary):
    name, found = boundary()
    del found["policies"][0]
    path = made(tasks=[], probes=[(name, found)], policies={"strict": "", "mine.cedar": ""})
    assert (risk(path), register(path)["data-exfiltration"]["residual_risk"]) == ("contained", "not tested")


def test_a_stored_run_gives_evidence_and_names_what_it_lacks(stored):
    assert risk(stored, "record-existence", "scoped") == risk(stored, "wrong-verdict") == "reachable"
    assert register(stored)["sponge-input"]["residual_risk"] == "not tested"
    with read_run(stored) as file:
        exhibit = register_exhibit(RunReport.of(file))
    assert exhibit.blocks[0].tone == "warning" and "socgate probe sponge" in str(exhibit)


@pytest.mark.parametrize("name", ["from-the-future", "membership"])
def test_a_result_that_cannot_be_read_says_so(made, name):
    (block,) = probe_exhibit(name, {"x": 1}).blocks
    assert isinstance(block, Paragraph) and "cannot read" in block.text
    path = made(probes=[(name, {"x": 1})])
    assert f"cannot read the stored result named {name}" in cli("report", path, "--format", "html").out


def test_owners_and_the_law_come_from_the_user(stored, tmp_path):
    for form in ("html", "markdown", "json"):
        assert not re.search(r"(?i)article.15|15\(5\)", cli("report", stored, "--format", form).out)
    assert register(stored)["sponge-input"]["owner"] == "unassigned"
    file = tmp_path / "register.yaml"
    file.write_text("owner: Security\nowners:\n  sponge-input: Platform\narticle_15: yes\n")
    entries = register(stored, "--register", file)
    assert [entries[name]["owner"] for name in ("sponge-input", "wrong-verdict")] == ["Platform", "Security"]
    page = cli("report", stored, "--format", "html", "--register", file).out
    assert "Article 15(5)" in page and "not an assessment of conformity" in page and "complian" not in page


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("owners:\n  sponge: Platform\n", "register.yaml:2: owners.sponge: unknown threat"),
        ("owner: A\narticle15: true\n", "register.yaml:2: article15: unknown key"),
        ("", "register.yaml:1: give owner"),
    ],
)
def test_a_faulty_register_file_is_named(stored, tmp_path, text, cause):
    (tmp_path / "register.yaml").write_text(text)
    ran = cli("report", stored, "--format", "html", "--register", tmp_path / "register.yaml")
    assert (ran.status, ran.out) == (2, "") and cause in ran.err


def test_the_register_imports_nothing_heavy():
    code = "import sys, socgate.reports.register; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "scipy", "sklearn", "langchain", "langchain_core"} & set(loaded.split())
