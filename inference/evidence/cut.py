"""An event's storyboard (the paper's G_e) and comparison image (D_e), cut from its video."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inference.evidence.crops import Framing
from inference.evidence.keyframes import choose_keyframes
from inference.evidence.sheet import Sheet
from inference.records import Category, Event
from inference.video import Frame, frames_at

# Qwen3-VL spends one token on each 32 x 32 pixels: 768 on the storyboard and 416 on the comparison.
STORYBOARD = Sheet((512, 384), Framing(following_margin=1.5, fixed_margin=2.5, smallest_height_px=132))
COMPARISON = Sheet((512, 416), Framing(following_margin=0.75, fixed_margin=1.0, smallest_height_px=72))
PAST_THE_END_S = 0.25  # A frame this much earlier than asked for is the input's last.
SETTLING_S = 0.25  # Any sooner after the anchor, a frame does not yet show what changed.


@dataclass(frozen=True, slots=True)
class Evidence:
    """`keyframes_s` are the times of the storyboard's panels: context, onset, change and outcome."""

    storyboard_jpeg: bytes
    comparison_jpeg: bytes
    keyframes_s: tuple[float, ...]


def cut_evidence(path: Path, event: Event) -> Evidence:
    """Raises `InputError` when the video cannot be read."""
    wanted = choose_keyframes(event)
    frames = frames_at(path, wanted)
    if frames[-1].time_s < wanted.outcome_s - PAST_THE_END_S:
        frames = frames_at(path, choose_keyframes(event, input_end_s=frames[-1].time_s))
    before, after = _around_transition(event, frames)
    return Evidence(
        STORYBOARD.jpeg(event, {f"#{number}": frame for number, frame in enumerate(frames, 1)}),
        COMPARISON.jpeg(event, {"Before": before, "After": after}),
        tuple(frame.time_s for frame in frames),
    )


def _around_transition(event: Event, frames: Sequence[Frame]) -> tuple[Frame, Frame]:
    """The keyframes on either side of the decisive change: for a stop the standstill, otherwise the anchor."""
    context, onset, change, outcome = frames
    if event.category in (Category.STOPPED_VEHICLE, Category.CONGESTION):
        return context, outcome
    before = onset if onset.time_s < event.anchor_s else context
    after = change if change.time_s > event.anchor_s + SETTLING_S else outcome
    return before, after
