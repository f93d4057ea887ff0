"""What the tracker knows after one frame."""

from dataclasses import dataclass

from inference.detections import Bools, Floats, Image, Ints


@dataclass(frozen=True, slots=True)
class Sightings:
    """A row for each live track, in ascending order of `ids`.

    `boxes` (n, 4) are measured where `seen`, and predicted elsewhere. `paths` (n, 2) follow each ground point
    without the jumps that a redrawn box or a shaking camera adds, so only their differences mean anything.
    `catch_ups` (n, 2) is motion that flow had missed since `caught_up_from_s`, already added to `paths`.
    `confidences` is the detector's mean score, 0 for a track that it never saw.
    `occupied` (m, 4) is everything on the road, tracked or not, that may hide a vehicle.
    `after_break` says that no motion can be measured between this frame and the last,
    and `view_changed` that the camera now looks elsewhere. `picture` is a thumbnail of the view, now and then.
    `flames` is the box of what looks like a blaze.
    """

    time_s: float
    ids: Ints
    boxes: Floats
    paths: Floats
    seen: Bools
    detected: Bools
    kinds: Ints
    confidences: Floats
    catch_ups: Floats
    caught_up_from_s: Floats
    occupied: Floats
    after_break: bool
    view_changed: bool = False
    picture: Image | None = None
    flames: Floats | None = None
