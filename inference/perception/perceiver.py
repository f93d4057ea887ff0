"""Follows a camera from view to view, and says when it shows no road."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from inference.detectors import Detector
from inference.perception.attention import Attention
from inference.perception.fusion import Fusion
from inference.perception.lookout import Lookout
from inference.perception.visibility import Visibility
from inference.records import Condition
from inference.settings import Settings
from inference.tracking import Sightings
from inference.video import Frame
from inference.video.pyramid import Pyramid

_EARLIER_VIEWS = 6
_SETTLED_S = 2.0  # A view held for less is a moment in a pan.
_PICTURE_S = 10.0


class Perceiver:
    """`fault` is why the last frame was of no use, if it was not."""

    def __init__(self, detector: Detector, size_px: tuple[int, int], settings: Settings) -> None:
        self._lookout, self._settings = Lookout(detector), settings
        self._attention = Attention(size_px, detector.cost, settings)
        self._visibility = Visibility()
        self._track_ids = count(1)
        self._fusion: Fusion | None = None
        self._earlier: deque[Fusion] = deque(maxlen=_EARLIER_VIEWS)
        self._changed_s = self._picture_s = -_PICTURE_S
        self.fault: Condition | None = None

    def see(self, frame: Frame, coming: Sequence[Frame] = ()) -> Sightings | None:
        """None for a frame that shows nothing new, or not the road. Knowing the `coming` frames only saves time."""
        time_s, pyramid, before = frame.time_s, frame.pyramid, self._fusion
        repeated = before is not None and before.repeats(pyramid)
        self.fault = self._visibility.fault(pyramid, time_s, repeated)
        if self.fault or repeated:
            return None
        fusion = self._fusion = self._choose(pyramid, time_s)
        if fusion is not before and before is not None:
            self._changed_s = time_s
        if time_s - self._changed_s < _SETTLED_S:
            self.fault = Condition.VIEW_CHANGED
        if not fusion.view.held_at(time_s):
            return None
        sightings = fusion.see(frame, coming)
        if fusion is not before or time_s - self._picture_s > _PICTURE_S:
            self._picture_s, changed = time_s, before not in (None, fusion)
            return replace(
                sightings,
                picture=fusion.view.picture(),
                view_changed=changed,
                after_break=sightings.after_break or changed,
            )
        return sightings

    def _choose(self, pyramid: Pyramid, time_s: float) -> Fusion:
        """An earlier view comes back with its background, so a vehicle that stood there is still seen to stand."""
        current = self._fusion
        holds = current is not None and current.view.hold(pyramid, time_s)
        if current is not None and holds and current.view.age_s > _SETTLED_S:
            return current
        chosen = next((fusion for fusion in self._earlier if fusion.view.resume(pyramid, time_s)), None)
        if chosen is not None:
            self._earlier.remove(chosen)
        elif current is not None and (holds or not current.view.lost(time_s)):
            return current
        if current is not None and current.view.age_s > _SETTLED_S:
            self._earlier.append(current)
        return chosen or Fusion(pyramid, time_s, self._lookout, self._attention, self._track_ids, self._settings)
