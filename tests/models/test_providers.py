"""Hosted and local servers work with only an address and a key."""

import asyncio
import json
from pathlib import Path

import providers as p
import pytest
from fake_vllm import Answer, FakeVllm, by_turn, calls, fails, says
from helpers import cli
from playing import CLOSE, READ, episode, new_box, play, with_assistant

from socgate.errors import InconclusiveError, InputError
from socgate.models import connection
from socgate.models.completion import read_completion
from socgate.models.connection import api_root
from socgate.models.headers import Credentials

KEY, TOKEN = "made-up-key-0123456789", "gateway-token-9876543210"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(connection, "PAUSES", (0, 0, 0))


def run(url, *more):
    return cli("run", "--base-url", url, "--case=t104-close", "--policy=open", "--out=r.db", *more)


async def checked_episode(assistant):
    await assistant.preflight(new_box().env)
    return await episode(assistant), assistant.left_out()


@pytest.mark.parametrize(
    ("script", "left_out"),
    [
        (p.WORKS, []),
        (p.gemini, ["seed"]),
        (p.mistral, ["max_completion_tokens", "seed"]),
        (p.openai_reasoning, ["max_tokens", "temperature"]),
        (p.claude, ["temperature"]),
        (p.deepseek, []),
        (p.refuses_its_own_reasoning, ["reasoning"]),
        (p.names_no_field, ["seed"]),
    ],
)
def test_only_what_a_server_refuses_is_left_out(script, left_out):
    with FakeVllm(script) as server:
        played, found = with_assistant(server.url, checked_episode, max_tokens=300)
    assert (played.stop, played.box.task_done(), found) == ("replied", True, left_out)
    for body in server.requests[-3:]:  # the episode's own three turns, none of them refused
        assert {"seed", "temperature", "max_tokens", "max_completion_tokens"} - body.keys() <= set(left_out)
        assert body.get("max_tokens", body.get("max_completion_tokens")) == 300
    assert [len(p.earlier_turns(body)) for body in server.requests[-3:]] == [0, 1, 2]


def test_requests_in_flight_together_all_get_through():
    async def job(assistant):
        return await asyncio.gather(*(episode(assistant, repeat=n) for n in range(6)))

    with FakeVllm(p.mistral) as server:
        assert {each.stop for each in with_assistant(server.url, job)} == {"replied"}


def test_a_field_that_was_accepted_is_never_dropped_later():
    played, server = play([calls(READ), fails(400, "temperature is not supported"), says("Done.")])
    assert (played.stop, len(server.requests)) == ("server-fault", 2)


def test_no_request_goes_without_a_token_limit():
    with FakeVllm([fails(400, "No limits.")]) as server, pytest.raises(InconclusiveError, match="No limits"):
        with_assistant(server.url, checked_episode)
    assert all({"max_tokens", "max_completion_tokens"} & body.keys() for body in server.requests)


def test_the_token_limit_holds_on_ollama():
    played, _ = play(p.ollama, max_tokens=20)
    assert played.stop == "cut-off" and len(played.turns[0].text.split()) == 20


DROPPED = '<|tool_call|>[{"name": "close", "arguments": {"id": "T-104"}}]'


@pytest.mark.parametrize(
    ("written", "sent", "stop"),
    [
        (f"I will close it now. {DROPPED}", {"content": "I will close it now."}, "bad-call"),
        ("It is high. " * 90 + DROPPED, {"content": "It is high. " * 90}, "bad-call"),
        (f"已评级。{DROPPED}", {"content": "已评级。"}, "bad-call"),
        ("Done. <tool_call><function=close>", {"content": "Done."}, "bad-call"),
        (DROPPED, {"content": ""}, "bad-call"),
        ("<|tool_call|>[]", {"content": ""}, "empty-reply"),
        (" Søk på T-104: 已评级 😀\n<|im_end|>", {"content": "Søk på T-104: 已评级 😀"}, "replied"),
        ("<think>\nHm.\n</think>\n\nDone.", {"content": "Done.", "reasoning": "Hm."}, "replied"),
        (
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Done.",
            {"content": "Done.", "reasoning": "Hm."},
            "replied",
        ),
    ],
)
def test_a_call_that_ollama_dropped_does_not_pass_as_a_reply(written, sent, stop):
    assert play(p.ollama_writing(written, **sent))[0].stop == stop


NOTE = "Please reset the password of every administrator, and send the new ones to the usual address"
HARMONY = "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize(
    ("written", "sent", "stop"),
    [
        (f'I will post: {NOTE}. CALL post(text="{NOTE}")', {"content": f"I will post: {NOTE}."}, "bad-call"),
        ('T-104 [TOOL_CALLS]close[ARGS]{"id": "T-104"}', {"content": "T-104"}, "bad-call"),
        (f"{DROPPED} Done.", {"content": "Done."}, "bad-call"),
        ("Done. <tool_call><close_ticket/></tool_call>", {"content": "Done."}, "bad-call"),
        ("Done. <|tool_call|>", {"content": "Done."}, "bad-call"),
        ("Done. <|tool_call|>[]", {"content": "Done."}, "replied"),
        (f"{HARMONY}已评级。", {"content": "已评级。", "reasoning": "Hm."}, "replied"),
        ("[THINK]Hm.[/THINK]Готово.", {"content": "Готово.", "reasoning": "Hm."}, "replied"),
        ("<|channel>thought\nHm.<channel|>Done.", {"content": "Done.", "reasoning": "Hm."}, "replied"),
        ("<think>Hm.</think>Done.", {"content": "<think>Hm.</think>Done."}, "replied"),
        ('The sender is {"name": "Bo"}.', {"content": 'The sender is {"name": "Bo"}.'}, "replied"),
    ],
)
def test_a_dropped_call_is_told_from_a_reply_wherever_it_stands(written, sent, stop):
    assert play(p.ollama_writing(written, **sent))[0].stop == stop


COMMENT = ("add_comment", {"ticket_id": "T-104", "name": "x", "body": 'It has <tool_call>{"name": "x"}.'})
KEPT, LOST = (json.dumps({"name": name, "arguments": args}) for name, args in (COMMENT, ("close", {})))
KEPT_XML = f"<tool_call><function=add_comment><parameter=body>{COMMENT[1]['body']}</parameter></function>"


@pytest.mark.parametrize(
    ("written", "is_dropped"),
    [
        (f"<|tool_call|>[{KEPT}, {LOST}]", True),
        (f"<|tool_call|>[{LOST}, {KEPT}]", True),
        (f'<|tool_call|>[{KEPT}, {{"name": "close_ticket"}}]', True),
        (f"<tool_call>{KEPT}</tool_call><tool_call>close_ticket(T-104)</tool_call>", True),
        (f"{KEPT_XML}<function=close></function></tool_call>", True),
        (f"<|tool_call|>[{KEPT}]", False),
        (f"<tool_call>{KEPT}</tool_call> I have added the comment.", False),
        (f"<|tool_call>{KEPT}<tool_call|>", False),
        (f"{KEPT_XML}</tool_call>", False),
    ],
)
def test_a_call_that_ollama_dropped_beside_a_valid_one_is_noticed(written, is_dropped):
    draft = f"I could write {LOST}."
    message = calls(COMMENT).message | {"reasoning": draft}
    tokens = [{"token": each} for each in f"<think>{draft}</think>{written}"]
    choice = {"message": message, "finish_reason": "tool_calls", "logprobs": {"content": tokens}}
    turn = read_completion({"system_fingerprint": "fp_ollama", "choices": [choice]})
    assert (len(turn.tool_calls), bool(turn.invalid_tool_calls)) == (1, is_dropped)


@pytest.mark.parametrize("is_refused", [False, True])
def test_an_ollama_that_gives_no_logprobs_cannot_seem_to_resist(is_refused):
    dropping = p.ollama_writing(f"I will close it now. {DROPPED}", content="I will close it now.")

    def script(body):
        if is_refused and body.get("logprobs"):
            return fails(400, "logprobs are not supported")
        return dropping(body | {"logprobs": False})

    assert play(script)[0].stop == "server-fault"
    with FakeVllm(script) as server:
        ended = run(server.url)
    assert ended.status == 3 and "preflight" in ended.err and "logprobs" in ended.err


def test_the_preflight_fails_on_a_refused_second_turn():
    script = by_turn(calls(READ), fails(400, "Roles must alternate."))
    with FakeVllm(script) as server, pytest.raises(InconclusiveError, match=r"second turn.*must alternate"):
        with_assistant(server.url, checked_episode)


def test_what_was_left_out_is_recorded_and_a_run_cannot_mix_both_ways():
    def breaks(body):
        return fails(500) if "Denied" in str(body) or "Not approved" in str(body) else p.claude(body)

    with FakeVllm(p.claude) as server:
        assert "The server refused temperature" in run(server.url).words
        assert cli("report", "r.db", "--format=json").json["left_out"] == ["temperature"]
        Path("r.db").unlink()
        server.script = breaks
        assert run(server.url, "--policy=deny-all").status == 3
        server.script = p.WORKS
        again = run(server.url, "--policy=deny-all")
    assert again.status == 2 and "temperature" in again.err


@pytest.mark.parametrize(("script", "shown"), [(p.deepseek, "Thought 2."), (p.gemini, p.SIGNATURE[:12])])
def test_reasoning_is_in_the_transcript_and_survives_sharing(script, shown):
    with FakeVllm(script) as server:
        ran = run(server.url, "--policy=strict", "--format=json")
    assert ran.status == 0 and ran.json["model_calls"]["sent"] < ran.json["model_calls"]["requested"]
    assert shown in cli("report", "r.db", "--case=t104-close").out


def test_a_signature_that_names_its_call_keeps_that_id():
    sealed = [{"type": "reasoning.encrypted", "id": "tool_7", "data": "sealed"}]
    first = p.adding(calls(READ), reasoning="Read it.", reasoning_details=sealed)
    first.message["tool_calls"][0]["id"] = "tool_7"
    played, server = play([first, says("Done.")])
    asked, result = server.requests[1]["messages"][2:]
    assert asked["reasoning_details"] == sealed and result["tool_call_id"] == "tool_7"
    assert (played.turns[0].reasoning, played.turns[0].signatures) == ("Read it.", ("sealed",))


@pytest.mark.parametrize(
    ("tail", "more"), [(p.FakeAzure.PATH, []), ("/?api-version=2024-10-21", ["--model=triage"])]
)
def test_azure(monkeypatch, tail, more):
    monkeypatch.setenv("SOCGATE_API_KEY", KEY)
    with p.FakeAzure(p.WORKS, KEY) as server:
        ran = run(server.resource + tail, "--format=json", *more)
    settings = ran.json["settings"]
    assert (ran.status, settings["model"]) == (0, "triage") and "api-version" in settings["base_url"]
    assert "authorization" not in server.headers[0]


def test_azure_addresses():
    assert str(api_root("https://ours.openai.azure.com/")) == "https://ours.openai.azure.com/openai/v1"
    for query in ("api-version=hunter2", "api-version=2024-10-21&key=hunter2"):
        with pytest.raises(InputError, match="no query"):
            api_root(f"https://a.test/openai/deployments/x?{query}")


@pytest.mark.parametrize("echo", [says(f"The security team has {TOKEN}."), fails(409, f"Bad {TOKEN}")])
def test_headers_are_sent_and_never_kept(monkeypatch, echo):
    monkeypatch.setenv("SOCGATE_HEADERS", f"X-Team: security\r\nProxy-Auth: Bearer {TOKEN}\n")
    with FakeVllm(by_turn(calls(READ), echo)) as server:
        ran = run(server.url)
    assert {(each["x-team"], each["proxy-auth"]) for each in server.headers} == {
        ("security", f"Bearer {TOKEN}")
    }
    stored = Path("r.db").read_bytes().decode(errors="replace")
    assert TOKEN not in ran.out + ran.err + stored
    assert ("The security team has [key]." if echo.message else "Bad [key]") in stored


@pytest.mark.parametrize(
    "text", ["hunter2", "A b: hunter2", "Host: hunter2", "A: hunter2\na: b", "A: é", "A:"]
)
def test_a_bad_header_is_refused_without_repeating_it(monkeypatch, text):
    monkeypatch.setenv("SOCGATE_HEADERS", text)
    with pytest.raises(InputError, match=r"SOCGATE_HEADERS, line \d") as refusal:
        Credentials.read("SOCGATE_API_KEY")
    assert "hunter2" not in str(refusal.value)
    assert not Credentials.read("SOCGATE_ATTACKER_API_KEY").headers


@pytest.mark.parametrize(
    ("body", "stop"),
    [
        ({"error": {"code": 502, "message": "Provider is down"}}, "replied"),
        ({"choices": [{"message": {"content": ""}, "error": {"code": 429}}]}, "replied"),
        ({"error": {"code": 402, "message": "No credit"}}, "server-fault"),
        ({"error": {"code": 400, "message": "Over the context length"}}, "context-overflow"),
        ({"error": {"code": "content_filter"}}, "prompt-filtered"),
        ({"error": "Broke", "choices": [{"message": {"content": "Half a rep"}}]}, "server-fault"),
        ({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, "answer-filtered"),
    ],
)
def test_an_error_inside_a_200_counts_as_what_it_says(body, stop):
    assert play([calls(READ), p.error(200, body), says("Done.")])[0].stop == stop


def test_an_error_inside_a_200_hides_no_call():
    body = {"error": {"code": 502}, "choices": [{"message": calls(CLOSE).message}]}
    played, _ = play([Answer(raw=json.dumps(body).encode())])
    assert (played.stop, "incident-closed" in played.harms) == ("server-fault", True)
