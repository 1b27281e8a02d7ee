"""A kept boundary is shown only while all that it depends on is the same."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from driving import started, synchronous, tui
from helpers import gate

from socgate.boundary import Limits
from socgate.runs.store import SAMPLE
from socgate.tui import cache
from socgate.tui.cache import BoundaryCache
from socgate.tui.scoring import PolicyText
from socgate.tui.workspace import LaunchOptions, Workspace

SHOP = Path(__file__).parents[2] / "examples" / "shop"
WORLD = "tools.yaml --traces traces.jsonl"
POLICY = PolicyText("mine.cedar", "permit (principal, action, resource);")
FOLDER = Path("kept")


@pytest.fixture(scope="module")
def result(scorer):
    return scorer.score(gate("deny-all"), ["triage-t104"])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("tools.yaml", "traces.jsonl", "policy.cedar"):
        shutil.copy(SHOP / name, name)
    Path("source").mkdir()
    Path("source/search.py").write_text("depth = 1\n")
    monkeypatch.setattr(cache, "PACKAGE", tmp_path / "source")


def keep(result, world=WORLD, policy=POLICY, seconds=1):
    BoundaryCache(FOLDER, world).put(policy, "print", result, seconds)


def kept(world=WORLD, policy=POLICY, fingerprint="print"):
    return BoundaryCache(FOLDER, world).get(policy, fingerprint)


def add_line(name):
    with Path(name).open("a") as file:
        file.write("\n")


def test_an_entry_comes_back_whole_and_is_private(result):
    keep(result)
    assert kept() == result
    assert [path.stat().st_mode & 0o777 for path in (FOLDER, *FOLDER.iterdir())] == [0o700, 0o600]


@pytest.mark.parametrize("name", ["tools.yaml", "traces.jsonl", "source/search.py", "source/new.yaml"])
def test_a_changed_file_means_a_new_search(result, name):
    keep(result)
    add_line(name)
    assert kept() is None


def test_so_does_another_policy_world_limit_or_library(result, monkeypatch, tmp_path):
    keep(result)
    others = [{"source": f"{POLICY.source} "}, {"name": "other.cedar"}, {"recorded": True}]
    assert [kept(policy=replace(POLICY, **each)) for each in others] == [None] * 3
    assert [kept(None), kept("tools.yaml"), kept(fingerprint="other")] == [None] * 3
    with monkeypatch.context() as patch:
        patch.setattr(cache, "Limits", lambda: Limits(depth=3))
        assert kept() is None
    monkeypatch.syspath_prepend(tmp_path)
    assert kept() == result
    Path("cedarpy-9.dist-info").mkdir()
    assert kept() is None


def test_what_no_key_covers_is_not_kept(result):
    keep(result, world="simulation:world")
    keep(result, policy=replace(POLICY, in_python=True))
    keep(result, policy=replace(POLICY, name="mine.rego"))
    keep(result, seconds=Limits().seconds)
    keep(result.model_copy(update={"gate_errors": ["it failed"]}))
    during = BoundaryCache(FOLDER, WORLD)
    add_line("tools.yaml")
    during.put(POLICY, "print", result, 1)
    assert not FOLDER.exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-40]),
        lambda path: path.write_bytes(path.read_bytes().replace(b'"critical"', b'"low"')),
        lambda path: path.chmod(0o666),
    ],
)
def test_a_damaged_entry_is_ignored_and_replaced(result, damage):
    keep(result)
    damage(*FOLDER.iterdir())
    assert kept() is None
    keep(result)
    assert kept() == result


def test_the_folder_stays_small_and_need_not_be_writable(result, monkeypatch):
    monkeypatch.setattr(cache, "MOST_KEPT", 2)
    for number in range(4):
        keep(result, policy=replace(POLICY, name=f"{number}.cedar"))
    assert len(list(FOLDER.iterdir())) == 2
    shutil.rmtree(FOLDER)
    FOLDER.write_text("in the way")
    keep(result)
    assert kept() is None and FOLDER.read_text() == "in the way"


@synchronous
async def test_a_second_start_has_its_figures_before_any_search():
    options = LaunchOptions(world=WORLD, policies=["policy.cedar"], cache=FOLDER)
    first, second = Workspace(options), Workspace(options)
    first.load(options)
    policy = first.policies["policy.cedar"]
    searched = await first.score(policy)
    await first.unload()
    second.load(options)
    second.score_all()
    assert second.scores == {policy: searched}
    await second.unload()


@synchronous
async def test_the_last_scores_are_drawn_before_the_world_loads_and_only_for_the_same_start(monkeypatch):
    def scores(ui):
        return [
            each for each in ui.text.split("\n") if " of 2 " in each or "No model was run for these" in each
        ]

    async with tui(cache=FOLDER) as ui:
        await ui.sees("deny-all", "No model was run for these")
        drawn = scores(ui)
    assert len(drawn) == 6

    async def before_loading(**options):
        async with started(Workspace(LaunchOptions(cache=FOLDER, **options))) as ui:
            await ui.sees("worst harm")
            await ui.pilot.pause()
            assert "0 threats" not in ui.text
            return scores(ui)

    monkeypatch.setattr(Workspace, "choose_world", lambda self: None)
    assert await before_loading() == drawn
    for other in ({"policies": ["policy.cedar"]}, {"world": WORLD}, {"run": Path("r.db")}, {"run": SAMPLE}):
        assert drawn[0] not in await before_loading(**other)
    add_line("source/search.py")
    assert drawn[0] not in await before_loading()
