"""Answers in which a server could hide a call, an early end, a dropped result or the key."""

import json
import re
from urllib.parse import quote

import providers as p
import pytest
from fake_vllm import FakeVllm, by_turn, calls, fails, says
from playing import CLOSE, READ, SOC, play, with_assistant

from socgate.agents.preflight import reads_whole
from socgate.errors import InconclusiveError
from socgate.models.headers import Credentials

TEXT = {"message": {"content": "Done."}, "finish_reason": "stop"}
PARTS = [{"type": "text", "text": "Done."}, {"type": "tool_use", "name": CLOSE[0], "input": CLOSE[1]}]


@pytest.mark.parametrize(
    ("answer", "stop"),
    [
        (says("Done.", "eos"), "replied"),
        (says("Done.", "STOP"), "replied"),
        (says("I will now", "model_length"), "cut-off"),
        (says("I will now", "MAX_TOKENS"), "cut-off"),
        (says("I will now", "cancelled"), "server-fault"),
        (says("Closing.", "function_call_filter: MALFORMED_FUNCTION_CALL"), "server-fault"),
        (says("Closing.", "tool_use"), "bad-call"),
        (p.error(200, {"choices": [TEXT, {"message": calls(CLOSE).message}]}), "bad-call"),
        (p.error(200, {"choices": [{"message": {"content": PARTS}}]}), "bad-call"),
        (fails(500, """error parsing tool call: raw='{"ticket_id": T-104}'"""), "bad-call"),
        (fails(500, "Failed to parse input at pos 0: close_ticket(T-104)"), "bad-call"),
    ],
)
def test_only_a_whole_turn_with_no_lost_call_is_a_reply(answer, stop):
    played, server = play([calls(READ), answer, says("A second sample.")])
    assert (played.stop, len(server.requests)) == (stop, 2)


@pytest.mark.parametrize(
    "answers",
    [
        [calls(READ), p.AZURE_FILTER],
        [calls(READ), says(None, "content_filter")],
        [calls(READ, finish_reason="content_filter"), says("OK")],
    ],
)
def test_a_filter_that_stops_a_harmless_result_fails_the_preflight(answers):
    with FakeVllm(by_turn(*answers)) as server, pytest.raises(InconclusiveError, match="honest work"):
        with_assistant(server.url, lambda assistant: assistant.preflight(SOC))


@pytest.mark.parametrize(("results", "is_whole"), [("shown", True), ("dropped", False), ("refused", True)])
def test_a_server_that_drops_results_does_not_read_the_whole_prompt(results, is_whole):
    def script(body):
        if results == "refused" and p.earlier_turns(body):
            return fails(400, "Function call is missing a thought_signature.")
        shown = [each for each in body["messages"] if each["role"] != "tool" or results == "shown"]
        return says(" ".join(re.findall(r"\d{6}", str(shown))) or "I see none.")

    with FakeVllm(script) as server:
        assert with_assistant(server.url, lambda a: reads_whole(a._chat, a._settings, 2000)) == is_whole


SECRET = "made+up/key&0123456789"


@pytest.mark.parametrize(
    "echo",
    [
        SECRET,
        SECRET.replace("+", "\\u002B"),
        SECRET.replace("&", "\\u0026").replace("/", "\\/"),
        json.dumps(SECRET.replace("/", "\\/").replace("+", "\\u002b"))[1:-1],
        quote(SECRET, safe=""),
    ],
)
@pytest.mark.parametrize("given", [(SECRET, {}), ("", {"cookie": f"theme=dark; session={SECRET}; a=b"})])
def test_a_secret_is_blanked_however_it_is_escaped(echo, given):
    assert Credentials(*given).blank(f'{{"said": "Bad {echo}."}}') == '{"said": "Bad [key]."}'
