"""What a rule reports at one step (section 4.3.1)."""

from dataclasses import dataclass

from inference.detections import Floats
from inference.records import Category

NO_TRACK = 0


@dataclass(frozen=True, slots=True)
class Trigger:
    """Evidence of `category` from `start_s` to `until_s`. A lasting state is reported again at every step.

    `subject` tells apart lasting states of one category that outlive track ids: standing vehicles, and queues.
    """

    category: Category
    track_id: int
    box: Floats
    score: float
    start_s: float
    until_s: float
    description: str
    partners: tuple[int, ...] = ()
    subject: int | None = None
