"""The request's body. All constant text comes first, so that the server's prefix cache can reuse it."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from inference.reasoning.answer import FINDINGS, Answer
from inference.reasoning.settings import VlmSettings
from inference.records import Event

Part = str | bytes  # Text, or a JPEG.

LONGEST_ANSWER_TOKENS = 1024  # A full form in a script that takes a token for each character.

_EVIDENCE = (
    "The first picture is a storyboard: four enlarged moments in time order, #1 to #4. The second compares the "
    "moments before and after the change, closer up. Yellow corners mark the subject, a thin yellow line is the path "
    "that it came along, and blue corners mark others involved. White corners mark the place of a suspected stop at "
    "an earlier time. The panels follow a moving subject, and keep one fixed view of a stopped one. Distant vehicles "
    "look blurred."
)
_WHOLE_FRAMES = "The pictures are the camera's whole view, in time order."


def about_event(settings: VlmSettings, event: Event, storyboard_jpeg: bytes, comparison_jpeg: bytes) -> list[Part]:
    suspicion = f"Motion analysis, which can be wrong, suspects {event.category.value}: {event.description}"
    return [_instructions(settings, _EVIDENCE), storyboard_jpeg, comparison_jpeg, suspicion]


def about_frames(settings: VlmSettings, frames: Sequence[tuple[float, bytes]]) -> list[Part]:
    timed: list[Part] = [part for time_s, jpeg in frames for part in (f"At {time_s:.1f} s:", jpeg)]
    return [_instructions(settings, _WHOLE_FRAMES), *timed]


def request_body(model: str, parts: Sequence[Part]) -> dict[str, Any]:
    return {
        "model": model,
        "messages": [{"role": "user", "content": [_content(part) for part in parts]}],
        "max_completion_tokens": LONGEST_ANSWER_TOKENS,
        "temperature": 0,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "schema": Answer.model_json_schema()},
        },
    }


def _instructions(settings: VlmSettings, pictures: str) -> str:
    # The schema only constrains decoding; the model never sees it.
    findings = "".join(f"\n  {finding}: {meaning}" for finding, meaning in FINDINGS.items())
    return (
        f"{settings.prompt}\n\n{pictures}\n\nAnswer with one JSON object:\n"
        '"observation": one short sentence on what happens, and where on the road.\n'
        '"vehicles": those involved, at most four, each by colour and type.\n'
        f'"finding": the one that fits best, of{findings}\n'
        '"cause_or_consequence": one short sentence if either is visible, otherwise "".\n'
        f'Write in {settings.language}, but keep the keys and the value of "finding" as given.'
    )


def _content(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{b64encode(part).decode()}"}}
