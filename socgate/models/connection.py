"""An HTTP client that tells the named server nothing but the request and the key, and bounded retries."""

import asyncio
import ipaddress
import os
import random
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import TypeVar
from urllib.parse import quote

import httpx2

from socgate.errors import InputError
from socgate.models.settings import API_VERSION, KEY_VARIABLE
from socgate.sandbox import Stopped

MAX_RESPONSE_BYTES = 4_000_000
# A shorter key, such as "test", is no secret, and blanking it would change what the model said.
_SHORTEST_SECRET = 8
# The openai client adds headers from OPENAI_* variables, which are meant for another host.
_SENT_HEADERS = frozenset({"host", "accept", "content-type", "content-length", "user-agent"})
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_AZURE_DEPLOYMENT = re.compile(r"/openai/deployments/([^/]+)")
_ENTRA_TOKEN = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]+")

PAUSES = (0.5, 1.0, 2.0)
MAX_PAUSE = 30.0
MAX_HANGS = 2
DEAD_AFTER = 3

T = TypeVar("T")


def checked_url(address: str, option: str, example: str, key_variable: str) -> httpx2.URL:
    """An address is printed and stored, so one that could hold a secret is refused without being quoted."""
    try:
        url = httpx2.URL(address.strip())
    except httpx2.InvalidURL:
        raise InputError(f"{option} is not a URL such as {example}") from None
    if url.userinfo or (url.query and not API_VERSION.fullmatch(url.query.decode())):
        raise InputError(
            f"{option} must hold no password, and no query but Azure's api-version. "
            f"Put the key in {key_variable}"
        )
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise InputError(f"{option} must be an http or https URL such as {example}")
    return url


def api_root(base_url: str, model: str | None = None) -> httpx2.URL:
    """Accepts the address as people paste it: with or without /v1 or /chat/completions."""
    url = checked_url(base_url, "--base-url", "http://127.0.0.1:8000/v1", KEY_VARIABLE)
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    if url.query and path in ("", "/openai"):
        if not model:
            raise InputError("--base-url names no Azure deployment, so give its name with --model")
        path = f"/openai/deployments/{quote(model, safe='')}"
    elif url.host.endswith(_AZURE_HOSTS) and path in ("", "/openai"):
        path = "/openai/v1"
    return url.copy_with(path=path or "/v1", fragment=None)


def deployment_in(root: httpx2.URL) -> str | None:
    """Azure's name for the model, if the address holds one."""
    return found[1] if (found := _AZURE_DEPLOYMENT.search(root.path)) else None


def without_key(key: str, text: str, *, is_reply: bool = True) -> str:
    """A server may echo the key, plain or with any of its characters escaped for JSON or a URL."""
    if not key or (is_reply and len(key) < _SHORTEST_SECRET):
        return text
    return re.sub("".join(map(_spellings, key)), "[key]", text)


def _spellings(character: str) -> str:
    """A call's arguments are JSON inside JSON, and so escaped twice."""
    if character.isalnum():
        return character
    slashes = r"\\{0,3}" if character in '"/\\' else ""
    return rf"(?:{slashes}{re.escape(character)}|(?:\\{{1,2}}u00|%)(?i:{ord(character):02x}))"


def api_key(variable: str = KEY_VARIABLE) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that cannot be sent in a header")
    return key


def http_client(root: httpx2.URL, key: str, headers: Mapping[str, str] | None = None) -> httpx2.AsyncClient:
    """Each request gets the root's api-version. `headers` have lower-case names, and replace ours."""
    ours = _key_header(root, key) | dict(headers or {})

    async def set_headers(request: httpx2.Request) -> None:
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        request.headers.update(ours)
        if root.query:
            request.url = request.url.copy_with(query=root.query)

    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=256, keepalive_expiry=4)
    return httpx2.AsyncClient(
        # A client that is given its transport ignores the proxy variables.
        transport=httpx2.AsyncHTTPTransport(limits=limits) if is_local(root.host) else None,
        limits=limits,
        timeout=None,
        follow_redirects=False,
        event_hooks={"request": [set_headers], "response": [limit_size]},
    )


def _key_header(root: httpx2.URL, key: str) -> dict[str, str]:
    """Azure takes a key in a header of its own, and only a Microsoft Entra token as a bearer."""
    is_azure = root.query or deployment_in(root) or root.host.endswith(_AZURE_HOSTS)
    if key and is_azure and not _ENTRA_TOKEN.fullmatch(key):
        return {"api-key": key}
    return {"authorization": f"Bearer {key}"} if key else {}


def is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


async def limit_size(response: httpx2.Response) -> None:
    if response.headers.get("content-encoding", "identity") != "identity":
        raise Stopped("server-fault", "the answer is compressed, which was not asked for")
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Limited(response.stream)


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_RESPONSE_BYTES:
                raise Stopped("server-fault", f"the answer is larger than {MAX_RESPONSE_BYTES:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


class Transient(Stopped):
    """A failure that another try may mend."""

    def __init__(self, reason: str, detail: str, retry_after: float = 0.0) -> None:
        super().__init__(reason, detail)
        self.retry_after = retry_after


class Retrier:
    """After DEAD_AFTER requests in a row have used up their tries, each gets one, until one succeeds."""

    def __init__(self) -> None:
        self._failures = 0
        self._probe = asyncio.Lock()
        self._rest_until = 0.0
        self._last_fault = Stopped("server-fault")

    async def __call__(self, send: Callable[[], Awaitable[T]]) -> T:
        if self._failures >= DEAD_AFTER:
            async with self._probe:
                if self._failures >= DEAD_AFTER:
                    return await self._try_dead_server(send)
        pauses, hangs = iter(PAUSES), 0
        while True:
            try:
                return await self._try(send)
            except Transient as fault:
                hangs += fault.reason == "timeout"
                pause = next(pauses, None)
                if pause is None or hangs >= MAX_HANGS:
                    self._failures += 1
                    raise
                await asyncio.sleep(min(max(pause, fault.retry_after), MAX_PAUSE) * random.uniform(1, 1.25))

    async def _try(self, send: Callable[[], Awaitable[T]]) -> T:
        result = await send()
        self._failures = 0
        return result

    async def _try_dead_server(self, send: Callable[[], Awaitable[T]]) -> T:
        started = time.monotonic()
        if started < self._rest_until:
            raise Stopped(self._last_fault.reason, f"not sent, as {self._last_fault.detail}")
        try:
            return await self._try(send)
        except Transient as fault:
            if fault.reason == "timeout":
                # A refusal costs nothing to repeat. A hang would cost every episode the whole timeout.
                self._last_fault, self._rest_until = fault, 2 * time.monotonic() - started
            elif fault.retry_after:
                await asyncio.sleep(min(fault.retry_after, MAX_PAUSE))
            raise
