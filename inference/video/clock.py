"""One increasing clock from whatever timestamps a file has, and an even choice of frames on it."""

from collections import deque

from av import Packet
from av.video.stream import VideoStream

_RESET_S = 0.5  # A smaller step back is jitter.
_LEAP_S = 10.0  # FFmpeg's own threshold for a discontinuity in a broadcast stream.
_GAP_S, _GAP_FRAMES = 1.0, 5


class Timeline:
    """Rewrites packets' timestamps so that they carry on across resets.

    Working on packets lets a reader skip ahead without decoding and still keep the same clock.
    """

    def __init__(self, stream: VideoStream, step_s: float, close_leaps: bool) -> None:
        self.tick_s = float(stream.time_base or step_s)
        self.splices: deque[float] = deque()  # The times, on the new clock, at which the file's own clock jumped.
        self._step = max(1, round(step_s / self.tick_s))
        self._close_leaps = close_leaps
        self._offset = 0
        self._last_stamp: int | None = None
        self._last_dts: int | None = None
        self._latest: int | None = None

    def restamp(self, packet: "Packet[VideoStream]") -> None:
        stamp, pts = packet.dts, packet.pts
        if stamp is not None and stamp != self._last_stamp:
            self._splice(stamp, stamp if pts is None else pts)
            self._last_stamp = stamp
            dts = stamp + self._offset
        elif self._last_dts is None:
            dts = pts or 0
        else:
            dts = self._last_dts + self._step
        if pts is not None:
            # Under a repeated timestamp, the picture moves on with its decoding time.
            packet.pts = pts + (self._offset if stamp is None else dts - stamp)
        packet.dts = self._last_dts = dts
        shown = dts if packet.pts is None else packet.pts
        self._latest = shown if self._latest is None else max(self._latest, shown)

    def _splice(self, stamp: int, shown: int) -> None:
        if self._last_stamp is None or self._latest is None:
            return
        moved_s = (stamp - self._last_stamp) * self.tick_s
        if moved_s < -_RESET_S or (self._close_leaps and moved_s > _LEAP_S):
            self._offset = self._latest + self._step - shown
            self.splices.append((shown + self._offset) * self.tick_s)


class Cadence:
    """The recent interval between frames: a mean, since network recordings arrive in bursts."""

    def __init__(self, nominal_step_s: float) -> None:
        self._steps_s = deque([nominal_step_s] * 8, maxlen=32)

    @property
    def step_s(self) -> float:
        return sum(self._steps_s) / len(self._steps_s)

    def is_gap(self, interval_s: float) -> bool:
        """Takes in the next interval, and says whether pictures are missing from it."""
        limit_s = max(_GAP_S, _GAP_FRAMES * self.step_s)
        # A gap counts for a little, so that a lasting drop in the rate soon becomes the new normal.
        self._steps_s.append(min(interval_s, limit_s))
        return interval_s > limit_s


class Sampler:
    """Takes every nth frame, which is more even than following jittery timestamps."""

    def __init__(self, rate_hz: float) -> None:
        self._period_s = 1 / rate_hz
        self._taken_s = -float("inf")
        self._passed = 0

    def takes(self, time_s: float, step_s: float, after_jump: bool) -> bool:
        # Rounding at 0.6 keeps 15 and 25 frames a second well clear of a tie at 10 Hz.
        stride = int(self._period_s / step_s + 0.6)
        self._passed += 1
        overdue = time_s - self._taken_s > 1.5 * self._period_s
        if not (after_jump or overdue or self._passed >= stride):
            return False
        self._taken_s, self._passed = time_s, 0
        return True
