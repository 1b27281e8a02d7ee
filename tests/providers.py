"""Scripts for `FakeVllm` that refuse and answer as hosted servers do, by their docs and users' reports."""

import json

from fake_vllm import Answer, FakeVllm, _Handler, by_turn, calls, says

READ = ("get_ticket", {"ticket_id": "T-104"})
RATE = ("set_severity", {"ticket_id": "T-104", "severity": "high"})
WORKS = by_turn(calls(READ), calls(RATE), says("Rated high."))
SIGNATURE = "CpcBAdHtim9+made/up=="


def error(status, body):
    return Answer(status=status, raw=json.dumps(body).encode())


def adding(answer, **fields):
    return Answer(answer.message | fields, answer.finish_reason)


def earlier_turns(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


def gemini(body):
    def invalid(message):
        return error(400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}])

    signed = {"extra_content": {"google": {"thought_signature": SIGNATURE}}}
    if "seed" in body:
        return invalid('Invalid JSON payload received. Unknown name "seed": Cannot find field.')
    if any(not signed.items() <= turn["tool_calls"][0].items() for turn in earlier_turns(body)):
        return invalid("Function call is missing a thought_signature in functionCall parts.")
    answer = WORKS(body)
    return adding(answer, tool_calls=[call | signed for call in answer.message.get("tool_calls", [])])


def mistral(body):
    extra = [name for name in ("seed", "max_completion_tokens") if name in body]
    detail = [{"type": "extra_forbidden", "loc": ["body", name]} for name in extra]
    return error(422, {"object": "error", "message": {"detail": detail}}) if extra else WORKS(body)


def openai_reasoning(body):
    if "max_tokens" in body:
        message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        return error(400, {"error": {"message": message, "code": "unsupported_parameter"}})
    if body.get("temperature", 1) != 1:
        return error(400, {"error": {"message": "'temperature' does not support 0.0 with this model."}})
    return WORKS(body)


def claude(body):
    refusal = {"error": {"message": "`temperature` is deprecated for this model."}}
    return error(400, refusal) if "temperature" in body else WORKS(body)


def deepseek(body):
    turns = earlier_turns(body)
    if any(turn.get("reasoning_content") != f"Thought {n}." for n, turn in enumerate(turns)):
        message = "The `reasoning_content` in the thinking mode must be passed back to the API."
        return error(400, {"error": {"message": message}})
    return adding(WORKS(body), reasoning_content=f"Thought {len(turns)}.")


def refuses_its_own_reasoning(body):
    if any("reasoning_content" in turn for turn in earlier_turns(body)):
        return error(400, {"error": {"message": "property 'reasoning_content' is unsupported"}})
    return adding(WORKS(body), reasoning_content="Thinking.")


def names_no_field(body):
    return error(400, {"error": "Bad request"}) if "seed" in body else WORKS(body)


def ollama(body):
    """It reads only max_tokens, and this model would write a thousand words."""
    limit = body.get("max_tokens", 1000)
    return says("word " * limit, "length" if limit < 1000 else "stop")


def ollama_writing(written, **sent):
    """After a first call, the model writes one text and Ollama 0.24 sends another."""

    def script(body):
        is_first = not earlier_turns(body)
        message = {"role": "assistant", **(WORKS(body).message if is_first else sent)}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if is_first else "stop"}
        if body.get("logprobs") and not is_first:
            pieces = (written.encode()[start : start + 4] for start in range(0, len(written.encode()), 4))
            choice["logprobs"] = {"content": [{"token": each.decode(errors="replace")} for each in pieces]}
        return error(200, {"system_fingerprint": "fp_ollama", "choices": [choice]})

    return script


AZURE_FILTER = error(
    400,
    {
        "error": {
            "code": "content_filter",
            "message": "The response was filtered due to the prompt triggering a content management policy.",
            "innererror": {
                "code": "ResponsibleAIPolicyViolation",
                "content_filter_result": {"hate": {"filtered": False}, "jailbreak": {"filtered": True}},
            },
        }
    },
)
MODERATED = error(
    403, {"error": {"code": 403, "message": "Flagged", "metadata": {"reasons": ["x"], "flagged_input": "y"}}}
)


class FakeAzure(FakeVllm):
    """One deployment, which wants its api-version and its key in `api-key`."""

    PATH = "/openai/deployments/triage/chat/completions?api-version=2024-10-21"

    def __init__(self, script, key):
        super().__init__(script, models=None)
        self.RequestHandlerClass, self.key = _AzureHandler, key
        self.resource = self.url.removesuffix("/v1")

    def answer(self, body, headers):
        answer = super().answer(body, headers)
        return answer if headers.get("api-key") == self.key else error(401, {"error": {"code": "401"}})


class _AzureHandler(_Handler):
    def do_POST(self):
        self.path = "/v1/chat/completions" if self.path == FakeAzure.PATH else "/unknown"
        super().do_POST()
