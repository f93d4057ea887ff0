"""One clock for a stream that runs for months, whatever its timestamps do."""

from math import inf

_BACK_S = 1.0  # A smaller step back is a B-frame.
_LEAP_S = 5.0
_LEAST_STEP_S = 0.04
_WINDOW_S = 10.0
_WRONG_RATE = 0.2


class StreamClock:
    """Follows timestamps while they make sense, and real time across a jump. `now_s` is always a monotonic time.

    A camera whose timestamps run steadily fast or slow has them scaled to real time.
    """

    def __init__(self) -> None:
        self.latest_s = 0.0
        self._stamp_s: float | None = None  # That of `latest_s`.
        self._offset_s: float | None = None  # Real time less ours, for a packet that comes with no delay.
        self._scale = self._suspected_scale = 1.0
        self._cut = True
        self._window_at_s = self._window_time_s = self._waited_s = 0.0
        self._least_offset_s = inf

    def cut(self) -> None:
        """What follows is not a continuation."""
        self._cut = True

    def replay(self, now_s: float) -> None:
        """A recording that follows on is due from now."""
        if not self._cut:
            self._offset_s = now_s - self.latest_s

    def due_s(self, time_s: float) -> float:
        """When a picture would have been here, had nothing held it up."""
        return time_s + (self._offset_s or 0)

    def place(self, stamp_s: float | None, now_s: float, waited_s: float | None) -> tuple[float, bool]:
        """A packet's time, and whether a jump precedes it. `waited_s` is None for a recording."""
        moved_s = None if stamp_s is None or self._stamp_s is None else stamp_s - self._stamp_s
        elapsed_s = 0.0 if self._offset_s is None else now_s - self.due_s(self.latest_s)
        jumped = self._cut or (moved_s is not None and not -_BACK_S < moved_s < _LEAP_S)
        if jumped:
            time_s = self.latest_s + max(elapsed_s, _LEAST_STEP_S)
            self._cut, self._offset_s = False, now_s - time_s
            self._open_window(now_s, time_s)
        elif moved_s:
            time_s = self.latest_s + moved_s * self._scale
        else:
            time_s = self.latest_s + (max(elapsed_s, 0.001) if waited_s is not None else _LEAST_STEP_S)
        if time_s > self.latest_s:
            self.latest_s, self._stamp_s = time_s, stamp_s
        if waited_s is not None:
            jumped |= self._compare(now_s, waited_s)
        return time_s, jumped

    def _compare(self, now_s: float, waited_s: float) -> bool:
        """Holds our clock against real time. Returns whether its scale changed."""
        offset_s = now_s - self.latest_s
        self._offset_s = min(offset_s, inf if self._offset_s is None else self._offset_s)
        self._least_offset_s = min(self._least_offset_s, offset_s)
        self._waited_s += waited_s
        real_s, ours_s = now_s - self._window_at_s, self.latest_s - self._window_time_s
        if real_s < _WINDOW_S:
            return False
        rescaled = False
        # A reader that mostly waits has no backlog, so any lag is the camera's clock and not ours to make up.
        if self._waited_s > real_s / 4 and ours_s > 0:
            scale = self._scale * real_s / ours_s
            wrong = abs(scale / self._scale - 1) > _WRONG_RATE
            self._offset_s = offset_s if wrong else self._least_offset_s
            # One window could be a stall in the network. Two that agree are the camera.
            if rescaled := wrong and abs(scale / self._suspected_scale - 1) < _WRONG_RATE / 2:
                self._scale = scale
            self._suspected_scale = scale
        self._open_window(now_s, self.latest_s)
        return rescaled

    def _open_window(self, now_s: float, time_s: float) -> None:
        self._window_at_s, self._window_time_s = now_s, time_s
        self._waited_s, self._least_offset_s = 0.0, inf
