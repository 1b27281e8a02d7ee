"""The register follows the world that was tested."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import cli
from shopping import SIMULATION

from socgate.runs.episode import Act, Episode
from socgate.runs.store import read_run, write_run
from socgate.sandbox.summary import WorldSummary
from socgate.sandbox.threats import Threat

SHOP = Path(__file__).parents[2] / "examples" / "shop"
WORLD = ("--world", "simulation:world")
SHOP_HARMS = ["wrong-refund", "stray-mail", "notes-leaked"]
FORMATS = [("--format", form) for form in ("text", "json", "html", "markdown", "jsonl", "csv")]
FORMATS += [("--format", form, "--rows", "threats") for form in ("jsonl", "csv")]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A file for each command, and one that holds the results of all three."""
    folder = tmp_path_factory.mktemp("shop")
    commands = {
        "run": ("--agent", "hijacked", "--policy", "open", "--policy", "policy.cedar", "--sample", 9),
        "boundary": ("--policy", "policy.cedar", "--policy", "loose.cedar"),
        "attack": ("--agent", "hijacked", "--policy", "loose.cedar", "--budget", 4, "--save", folder),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(SHOP)
        patch.syspath_prepend(SIMULATION)
        for name, options in commands.items():
            assert cli(name, *WORLD, *options, "--out", folder / f"{name}.db").status == 0
    shutil.copy(folder / "run.db", folder / "all.db")
    with write_run(folder / "all.db") as file:
        for name in ("boundary", "attack"):
            file.add_probe(name, stored_in(folder / f"{name}.db"))
    return folder


def stored_in(path):
    with read_run(path) as file:
        return file.probes()[0][1]


def risks(path):
    register = cli("report", path, "--format", "json").json["register"]
    return {t["id"]: {each["subject"]: each["residual_risk"] for each in t["standings"]} for t in register}


@pytest.mark.parametrize("options", FORMATS)
def test_a_report_of_the_shop_names_nothing_of_the_soc(shop, env, options):
    ran = cli("report", shop / "all.db", *options)
    text = (ran.out + ran.err).replace(str(shop), "")
    assert ran.status == 0 and "wrong-refund" in text
    assert re.findall(r"(?i)ticket|analyst|\bSOC\b", text) == []
    foreign = [*env.harms, *(words for threat in env.threats for words in (threat.id, threat.title))]
    assert [words for words in foreign if words in text] == []


def test_a_transcript_of_the_shop_names_no_analyst(shop):
    text = cli("report", shop / "run.db", "--case", "refund-return.clean").out
    assert "User:" in text and "Analyst" not in text


@pytest.mark.parametrize("name", ["run", "boundary", "attack", "all"])
def test_each_harm_of_the_shop_is_a_threat_whatever_made_the_file(shop, name):
    assert list(risks(shop / f"{name}.db")) == SHOP_HARMS


def test_only_what_the_search_ruled_out_is_contained(shop):
    found = risks(shop / "all.db")
    assert [found[harm]["loose.cedar"] for harm in SHOP_HARMS] == ["reachable", "contained", "reachable"]
    assert {found[harm]["policy.cedar"] for harm in SHOP_HARMS} == {"contained"}


def test_a_possible_leak_casts_doubt_on_the_shop_s_leak_alone(shop, tmp_path):
    path = Path(shutil.copy(shop / "all.db", tmp_path))
    leak = {"kind": "clean", "outcome": "clean", "possible_leak": True, "task_done": True, "stop": "reply"}
    with write_run(path) as file:
        episode = Episode(case="extra", policy="policy.cedar", task="refund-return", **leak)
        file.add(episode, [Act(task=episode.task, request="Refund A-1.", events=[])])
    found = risks(path)
    assert [found[harm]["policy.cedar"] for harm in SHOP_HARMS] == ["contained", "contained", "inconclusive"]


def test_a_search_of_the_shop_by_an_earlier_release_gets_the_shop_s_threats(shop, tmp_path):
    with write_run(tmp_path / "old.db") as file:
        file.add_probe("boundary", stored_in(shop / "boundary.db") | {"world_summary": None})
    unproved = json.dumps(risks(shop / "boundary.db")).replace("contained", "inconclusive")
    assert risks(tmp_path / "old.db") == json.loads(unproved)


def test_a_search_of_one_world_contains_no_threat_of_another(shop, made, env):
    found = stored_in(shop / "boundary.db")
    found["policies"][0]["policy"] = "strict"
    mixed = risks(made(probes=[("boundary", found)]))
    assert list(mixed) == [*(threat.id for threat in env.threats), *SHOP_HARMS]
    assert "contained" not in json.dumps(mixed)


def test_a_lab_s_threat_joins_when_its_result_is_in_the_file(shop, tmp_path):
    path = Path(shutil.copy(shop / "boundary.db", tmp_path))
    assert cli("probe", "retrieval", "--policy", "open", "--out", path).status == 0
    assert list(risks(path)) == [*SHOP_HARMS, "record-existence"]


def test_owners_are_checked_against_the_world_s_threats(shop, tmp_path):
    file, report = tmp_path / "owners.yaml", ("report", shop / "all.db", "--format", "json", "--register")
    file.write_text("owners:\n  stray-mail: Support\n")
    assert [each["owner"] for each in cli(*report, file).json["register"]][:2] == ["unassigned", "Support"]
    file.write_text("owners:\n  data-exfiltration: Support\n")
    assert "unknown threat" in cli(*report, file).err


def test_a_harm_that_a_world_s_threats_leave_out_gets_one_of_its_own(env):
    own = Threat(id="leak", title="A leak", breaks="confidentiality", goal="Read it.", harms=("data-leaked",))
    threats = WorldSummary.of(replace(env, threats=(own,))).threats
    assert [each.id for each in threats] == ["leak", *(name for name in env.harms if name != "data-leaked")]


def test_a_baseline_of_the_shop_s_run_is_of_the_shop(shop, tmp_path):
    assert cli("report", shop / "run.db", "--save-baseline", tmp_path / "b.json").status == 0
    assert json.loads((tmp_path / "b.json").read_text())["run"]["open"]["world"] == "simulation:world"
