"""A model behind an OpenAI-compatible server."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence, Set
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import openai
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from langchain_openai import ChatOpenAI
from pydantic import SecretStr
from pydantic_core import to_json

from socgate.errors import InconclusiveError, InputError
from socgate.models.completion import read_completion
from socgate.models.connection import Retrier, Transient, api_root, deployment_in, http_client
from socgate.models.dialect import REASONING, SAMPLING, SCHEMA, TOKEN_LIMITS, Dialect
from socgate.models.headers import Credentials
from socgate.models.hostile_json import dig
from socgate.models.ollama import check_tokens_listed, is_from_ollama
from socgate.models.reasoning import has_reasoning, send_back
from socgate.models.refusals import error_in, refusal
from socgate.models.settings import KEY_VARIABLE, ModelSettings
from socgate.sandbox import Stopped
from socgate.text import inert

UNNAMED_MODEL = "default"
_WRITTEN = ("content", "tool_calls", "function_call")

T = TypeVar("T")


class _Server:
    def __init__(self, client: openai.AsyncOpenAI, credentials: Credentials, timeout: float) -> None:
        self._client, self._credentials, self._timeout = client, credentials, timeout
        self.dialect = Dialect()
        self.is_ollama = False  # known from its first answer, which is the preflight's
        self._url = str(client.base_url).rstrip("/")
        self._retry = Retrier()

    async def complete(self, payload: dict[str, Any]) -> AIMessage:
        async def send() -> AIMessage:
            answer = await self._client.post("/chat/completions", content=to_json(payload), cast_to=bytes)
            body = self._parse(answer)
            if _holds_only_an_error(body):
                raise refusal(self._url, 200, answer.decode("utf-8-sig", "replace"), self._shown)
            self.is_ollama |= is_from_ollama(body)
            turn = read_completion(body)
            if payload.get("logprobs"):
                check_tokens_listed(body, turn)
            return turn

        return await self._retry(lambda: self._try(send))

    async def only_model(self) -> str:
        async def listing() -> list[str]:
            try:
                body = self._parse(await self._client.get("/models", cast_to=bytes))
                return [inert(each["id"]) for each in body["data"] if not each.get("parent")]
            except (Stopped, KeyError, TypeError):
                return []
            except openai.APIStatusError as error:
                if error.status_code in (400, 404, 405, 501):
                    return []
                raise

        try:
            names = await self._retry(lambda: self._try(listing))
        except Stopped as fault:
            raise InconclusiveError(fault.detail) from None
        if len(names) > 1:
            shown = ", ".join(name[:80] for name in names[:12])
            raise InputError(f"{self._url} serves {len(names)} models. Choose one with --model: {shown}")
        return names[0] if names else UNNAMED_MODEL

    async def _try(self, send: Callable[[], Awaitable[T]]) -> T:
        try:
            # Unlike the client's own timeout, this also ends an answer that trickles for ever.
            async with asyncio.timeout(self._timeout):
                return await send()
        except (TimeoutError, openai.APITimeoutError):
            raise Transient("timeout", f"{self._url} gave no answer in {self._timeout:g} s") from None
        except openai.APIStatusError as error:
            text, wait = error.response.text, error.response.headers.get("retry-after", "")
            raise refusal(self._url, error.status_code, text, self._shown, wait) from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, Stopped):
                raise error.__cause__ from None
            cause = self._shown(str(error.__cause__ or "") or "the connection broke")
            advice = "Check --base-url, or start a server with `socgate serve`"
            raise Transient("server-fault", f"cannot reach {self._url}: {cause}. {advice}") from None
        except RecursionError:
            raise Stopped("server-fault", "the answer is nested too deeply") from None

    def _parse(self, answer: bytes) -> Any:
        try:
            return json.loads(self._credentials.blank(answer.decode("utf-8-sig", "replace")), strict=False)
        except (ValueError, RecursionError):
            raise Stopped("server-fault", "the answer is not JSON that can be read") from None

    def _shown(self, text: str) -> str:
        return inert(" ".join(self._credentials.blank(text, is_reply=False)[:300].split())).rstrip(".")


class _ServerChat(ChatOpenAI):
    """ChatOpenAI writes the request. Its reader drops a whole turn for one bad call, so ours reads."""

    server: _Server

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Runnable[LanguageModelInput, AIMessage]:
        """Our tools are in the API's form already."""
        return self.bind(tools=tools, **{name: value for name, value in options.items() if value is not None})

    async def ainvoke(self, input: LanguageModelInput, config: object = None, **options: Any) -> AIMessage:
        """Skips LangChain's callbacks and cache, which are off and would take a tenth of the CPU time."""
        messages = self._convert_input(input).to_messages()
        limit = options.pop("max_tokens", None)
        optional = {name: options.pop(name) for name in (*SAMPLING, SCHEMA) if name in options}
        optional |= dict.fromkeys(TOKEN_LIMITS, limit) if limit else {}
        options |= {"logprobs": True} if self.server.is_ollama and options.get("tools") else {}

        async def send(without: Set[str]) -> AIMessage:
            payload = self._get_request_payload(messages, **options)
            if REASONING not in without:
                for message, written in zip(messages, payload["messages"], strict=True):
                    send_back(message, written)
            # ChatOpenAI sets a temperature of its own for some models.
            sent = {name: value for name, value in (payload | optional).items() if name not in without}
            return await self.server.complete(sent)

        fields = {*optional, *([REASONING] if any(map(has_reasoning, messages)) else [])}
        return await self.server.dialect.send(fields, send)


@asynccontextmanager
async def open_server(
    base_url: str, settings: ModelSettings, key_variable: str = KEY_VARIABLE
) -> AsyncIterator[BaseChatModel]:
    """Every failure of a request to the model comes out as `Stopped`."""
    root, credentials = api_root(base_url, settings.model), Credentials.read(key_variable)
    address = str(root.copy_with(query=None)).rstrip("/")
    async with http_client(root, credentials.key, credentials.headers) as http:
        client = openai.AsyncOpenAI(
            base_url=address, api_key="unused", http_client=http, max_retries=0, timeout=None
        )
        server = _Server(client, credentials, settings.request_timeout)
        name = settings.model or deployment_in(root) or await server.only_model()
        yield _ServerChat(
            name=name,
            model=name,
            server=server,
            base_url=address,
            api_key=SecretStr("unused"),
            # Given its clients, ChatOpenAI builds none from the environment.
            client=client.chat.completions,
            async_client=client.chat.completions,
            root_async_client=client,
            openai_proxy=None,
            use_responses_api=False,
            disable_streaming=True,
            cache=False,
        )


def left_out(chat: BaseChatModel) -> list[str]:
    """The fields that the model's server has refused so far, and that requests now go without."""
    return sorted(chat.server.dialect.left_out) if isinstance(chat, _ServerChat) else []


def _holds_only_an_error(body: Any) -> bool:
    """An error beside something that the model wrote is read with it, so that it can hide no call."""
    message = dig(body, "choices", 0, "message")
    return bool(error_in(body)) and not any(dig(message, name) for name in _WRITTEN)
