"""The two calls that we make to an OpenAI-compatible server, and what its failures mean."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any, TypeVar

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from inference.reasoning.answer import Answer
from inference.reasoning.prompt import Part, request_body
from inference.reasoning.settings import VlmSettings
from inference.reasoning.text import plain_line

LARGEST_REPLY_BYTES = 256 * 1024
LONGEST_QUOTE = 200
_ADVICE: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "Check VIBES_VLM_API_KEY.",
    HTTPStatus.FORBIDDEN: "Check VIBES_VLM_API_KEY.",
    HTTPStatus.NOT_FOUND: "Check VIBES_VLM_MODEL, and that VIBES_VLM_URL ends in /v1.",
}
_Reply = TypeVar("_Reply", bound=BaseModel)


class ServerError(Exception):
    """The message continues the words "The VLM at HOST"."""

    def __init__(self, message: str, *, retryable: bool = False) -> None:
        super().__init__(message)
        self.retryable = retryable


class _Models(BaseModel):
    first: str = Field(validation_alias=AliasPath("data", 0, "id"))


class _Completion(BaseModel):
    content: str | None = Field(validation_alias=AliasPath("choices", 0, "message", "content"))
    finish_reason: str | None = Field(None, validation_alias=AliasPath("choices", 0, "finish_reason"))


class _Refusal(BaseModel):
    message: str = Field(validation_alias=AliasChoices(AliasPath("error", "message"), "error", "detail"))


class Server:
    """Sets no time limit of its own: the caller bounds the whole exchange, which a limit on each read would not."""

    def __init__(self, settings: VlmSettings) -> None:
        self._settings = settings
        self._tls = httpx.create_ssl_context()
        self._discovered: str | None = None

    async def answer(self, parts: Sequence[Part]) -> Answer:
        model = self._settings.model or self._discovered or (await self._call("models", _Models)).first
        # Remembered only while it works, as the server may come back with another model.
        self._discovered = None
        completion = await self._call("chat/completions", _Completion, request_body(model, parts))
        self._discovered = model
        if completion.finish_reason == "length":
            raise ServerError("ran out of tokens before its answer was complete.")
        try:
            return Answer.model_validate_json(completion.content or "")
        except ValidationError:
            raise ServerError("did not answer in the form asked for. It must enforce `response_format`.") from None

    async def _call(self, path: str, shape: type[_Reply], body: dict[str, Any] | None = None) -> _Reply:
        try:
            status, reply = await self._exchange(f"{self._settings.url.rstrip('/')}/{path}", body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = self._quote(str(error)) or type(error).__name__
            raise ServerError(f"could not be reached ({cause}).", retryable=True) from None
        if status != HTTPStatus.OK:
            raise self._refusal(status, reply)
        try:
            return shape.model_validate_json(reply)
        except ValidationError:
            raise ServerError(f"sent a reply to /{path} that is not the OpenAI API's. Check VIBES_VLM_URL.") from None

    async def _exchange(self, url: str, body: dict[str, Any] | None) -> tuple[int, bytes]:
        headers = {"Accept-Encoding": "identity"}  # A compressed reply could unpack to any size.
        if self._settings.api_key:
            headers["Authorization"] = f"Bearer {self._settings.api_key}"
        # No proxy from the environment and no redirect: the pictures and the key go to the given address alone.
        async with (
            httpx.AsyncClient(verify=self._tls, timeout=None, trust_env=False, follow_redirects=False) as client,
            client.stream("POST" if body else "GET", url, json=body, headers=headers) as response,
        ):
            reply = bytearray()
            async for chunk in response.aiter_raw():
                reply += chunk
                if len(reply) > LARGEST_REPLY_BYTES:
                    raise ServerError(f"sent more than {LARGEST_REPLY_BYTES // 1024} KB.")
            return response.status_code, bytes(reply)

    def _refusal(self, status: int, reply: bytes) -> ServerError:
        try:
            reason = f" ({self._quote(_Refusal.model_validate_json(reply).message)})"
        except ValidationError:
            reason = ""
        busy = status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        return ServerError(f"answered {status}{reason}. {_ADVICE.get(status, '')}".strip(), retryable=busy)

    def _quote(self, text: str) -> str:
        """Some servers repeat a wrong key in their complaint."""
        if self._settings.api_key:
            text = text.replace(self._settings.api_key, "[key]")
        return plain_line(text)[:LONGEST_QUOTE]
