"""Long responses in constant memory. Under ASGI, Django reads a plain iterator whole before it sends a byte."""

from collections.abc import AsyncIterator, Generator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import StreamingHttpResponse
from rest_framework.request import Request

Chunks = Generator[bytes, None, None]


def stream(request: Request, chunks: Chunks, content_type: str, status: int = 200) -> StreamingHttpResponse:
    content = _one_at_a_time(chunks) if isinstance(request._request, ASGIRequest) else chunks
    return StreamingHttpResponse(content, content_type=content_type, status=status)


async def _one_at_a_time(chunks: Chunks) -> AsyncIterator[bytes]:
    try:
        while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
            yield chunk
    finally:
        await sync_to_async(chunks.close)()
