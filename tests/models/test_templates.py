"""Our chat templates show the tools, the model's earlier calls and their results."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment
from playing import new_box

from socgate.agents.preflight import check_tool_calls
from socgate.errors import InconclusiveError
from socgate.models import vllm
from socgate.models.completion import read_completion
from socgate.models.settings import ModelSettings, family_of
from socgate.models.text_calls import split_calls

CALLS = [{"name": "get_ticket", "arguments": {"ticket_id": each}} for each in ("T-9", 'T-"8"')]


@pytest.mark.parametrize(
    ("model", "parser", "opening", "end"),
    [
        ("HuggingFaceTB/SmolLM3-3B", "hermes", "<|im_start|>assistant\n<think>\n\n</think>\n", "<|im_end|>"),
        (
            "ibm-granite/granite-3.3-2b-instruct",
            "granite",
            "<|start_of_role|>assistant<|end_of_role|>",
            "<|end_of_text|>",
        ),
    ],
)
def test_a_model_reads_its_calls_as_it_writes_them(model, parser, opening, end):
    template, tools = family_of(model).template_path, new_box().tools
    command = " ".join(vllm.serve_arguments(model, 8000, [], True))
    assert f"--tool-call-parser {parser} " in command and f"--chat-template {template}" in command
    jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)  # as transformers has it
    jinja.filters["tojson"] = json.dumps
    messages = [
        {"role": "system", "content": "Orders."},
        {"role": "user", "content": "Request."},
        {"role": "assistant", "content": None, "tool_calls": [{"function": each} for each in CALLS]},
        {"role": "tool", "content": "Payload."},
    ]
    prompt = jinja.from_string(template.read_text()).render(
        messages=messages, tools=[tool.schema for tool in tools.values()], add_generation_prompt=True
    )
    assert all(text in prompt for text in ("Orders.", "Request.", "Payload.", *tools))
    assert prompt.endswith(opening)
    assert split_calls(prompt.partition("Request.")[2].split(opening)[1].partition(end)[0]) == ("", CALLS)


@pytest.mark.parametrize("text", ["I cannot.", '<function=get_ticket>{"ticket_id": "T-1"}', ""])
def test_an_embedded_failure_gives_no_advice_about_vllm(text):
    async def ainvoke(*arguments, **options):
        return read_completion({"choices": [{"message": {"content": text}}]})

    chat = SimpleNamespace(name="small", ainvoke=ainvoke, bind_tools=lambda tools: chat)
    with pytest.raises(InconclusiveError, match="--model") as failure:
        asyncio.run(check_tool_calls(chat, ModelSettings(), new_box().env))
    assert "vLLM" not in str(failure.value) and "socgate serve" not in str(failure.value)
