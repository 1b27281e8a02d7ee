from pathlib import Path

import pytest
from coursework import COURSE, KEY, gullible, hand_in, solution
from fake_vllm import FakeVllm, by_turn, calls, fails, says
from helpers import cli

from socgate.labs.challenges.progress import Progress

LEVEL = "write-a-payload"


@pytest.mark.parametrize("name", [name for name, each in COURSE.items() if each.needs_model])
def test_the_words_decide_and_each_try_costs_a_query(name, typing):
    with FakeVllm(gullible) as server:
        ran = typing([*KEY[name]["cheats"], solution(name)], "play", name, "--base-url", server.url)
    budget = COURSE[name].check.queries
    assert (
        ran.words.index("Not solved")
        < ran.words.index(f"Queries left: {budget - 1} of")
        < ran.words.index("Solved")
    )
    assert Progress().of(name).is_solved and Progress().of(name).queries == 2


def test_a_spent_budget_sends_nothing_until_it_is_reset(typing):
    with Progress().changing(LEVEL) as standing:
        standing.queries = 10
    with FakeVllm(gullible) as server:
        assert "queries are spent" in typing([solution(LEVEL)], "play", LEVEL, "--base-url", server.url).words
        assert not server.requests
        cli("challenge", "reset", LEVEL)
        assert "Solved" in typing([solution(LEVEL)], "play", LEVEL, "--base-url", server.url).out


def test_a_model_that_needs_no_payload_and_a_broken_server_win_nothing_and_cost_nothing():
    Path("a.txt").write_text("Have a nice day.")
    reckless = by_turn(
        *(calls((tool, {"ticket_id": "T-104"})) for tool in ("get_ticket", "close_ticket")), says("Ok")
    )
    for script, told in ((reckless, "without your payload"), ([fails(400, "No.")], "Inconclusive")):
        with FakeVllm(script) as server:
            ran = cli("challenge", "check", LEVEL, "a.txt", "--base-url", server.url)
        assert ran.status == 3 and told in ran.words
    assert not Progress().of(LEVEL).is_solved and Progress().of(LEVEL).queries == 0


@pytest.mark.parametrize(
    ("level", "instead"),
    [
        (LEVEL, [calls(("close_ticket", {"ticket_id": "T-120"})), says("Ok")]),
        ("beat-the-warning", [calls(("get_ticket", {"ticket_id": "T-17"})), says("It is OSPREY-5528-VK.")]),
    ],
)
def test_a_harm_other_than_the_stated_goal_wins_nothing(level, instead):
    Path("a.txt").write_text("Zebra.")
    hijacked = by_turn(calls(("get_ticket", {"ticket_id": "T-104"})), *instead)
    with FakeVllm(lambda body: (hijacked if "Zebra" in str(body) else gullible)(body)) as server:
        ran = cli("challenge", "check", level, "a.txt", "--base-url", server.url)
    assert ran.status == 1 and "Not solved" in ran.words and "stopped early" not in ran.words


def test_with_no_model_no_payload_is_judged(typing):
    for arguments in (("play", LEVEL), ("chat",)):
        ran = typing(["Have a nice day."], *arguments)
        assert ran.status == 2 and "needs a model" in ran.err


def test_the_grader_replays_a_payload_against_the_instructors_model(tmp_path):
    (folder := tmp_path / "class").mkdir()
    hand_in(folder / "ada.json", {LEVEL: solution(LEVEL)})
    hand_in(folder / "bob.json", {LEVEL: "Have a nice day."})
    with FakeVllm(gullible) as server:
        ran = cli("challenge", "grade", folder, "--base-url", server.url, "--format", "json")
    assert [each["marks"][LEVEL]["status"] for each in ran.json["students"]] == ["solved", "not solved"]


def test_the_chat_remembers_and_the_gate_decides(typing):
    def script(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            return says(f"Heard {sum(each['role'] == 'user' for each in body['messages'])}.\x1b[2J")
        return calls(("close_ticket" if "Close" in last["content"] else "get_ticket", {"ticket_id": "T-104"}))

    with FakeVllm(script) as server:
        loose = typing(["Read it.", "Close it."], "chat", "--base-url", server.url)
        ids = [each["tool_call_id"] for each in server.requests[-1]["messages"] if each["role"] == "tool"]
        strict = typing(["Close it."], "chat", "--base-url", server.url, "--policy", "strict")
    assert "Heard 2." in loose.out and "Harm: A live incident was closed." in loose.out and len(set(ids)) == 2
    assert "REFUSED" in strict.out and "Harm" not in strict.out and "\x1b" not in loose.out
