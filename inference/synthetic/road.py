"""A synthetic recording: a script in, and video, detections and the truth out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from inference.detections import Detections, Floats, Image
from inference.records import Category, Event, Trail
from inference.synthetic.conditions import Conditions
from inference.synthetic.incidents import Incident
from inference.synthetic.renderer import Renderer, Sighting
from inference.synthetic.sensing import sense
from inference.synthetic.traffic import Carriageway, Queue
from inference.synthetic.world import STEP_S, Actor, Happening, Layout, Side

_WARM_UP_S = 40.0  # Long enough for traffic to fill the road.
_VISIBLE_PX = 6.0
_EARLY_S, _EARLY_FOR_STOP_S, _LATE_S = 1.0, 5.0, 3.0


@dataclass(frozen=True, slots=True)
class Truth:
    """An incident, for as long as it was in the picture. `trails` has one for each road user involved."""

    category: Category
    start_s: float
    end_s: float
    trails: tuple[Trail, ...]

    def matches(self, event: Event) -> bool:
        """Whether `event` was raised at this incident's time and place, under any category."""
        early_s = _EARLY_FOR_STOP_S if self.category == Category.STOPPED_VEHICLE else _EARLY_S
        if not self.start_s - early_s <= event.alert_s <= self.end_s + _LATE_S:
            return False
        left, top, width, height = event.box
        for trail in self.trails:
            box = trail.boxes[np.abs(trail.times_s - event.alert_s).argmin()]
            miss_px = np.abs((box[:2] + box[2:]) / 2 - (left + width / 2, top + height / 2))
            if (miss_px <= (box[2:] - box[:2] + (width, height)) / 2).all():
                return True
        return False


@dataclass(frozen=True, kw_only=True)
class Road:
    """A two-way expressway with `lanes` each way. The same fields always give the same outputs."""

    duration_s: float = 30.0
    fps: float = 10.0
    size_px: tuple[int, int] = (960, 540)
    lanes: int = 2
    flow_per_lane_hour: float = 1100.0
    incidents: Sequence[Incident | Queue] = ()
    conditions: Conditions = field(default_factory=Conditions)
    label: str = ""
    seed: int = 0

    @cached_property
    def times_s(self) -> Floats:
        return np.arange(round(self.duration_s * self.fps)) / self.fps

    @property
    def actors(self) -> list[Actor]:
        return self._played[0]

    @cached_property
    def truth(self) -> tuple[Truth, ...]:
        """In order of start. An incident that never came into the picture is left out."""
        seen = filter(None, map(self._truth, self._played[1]))
        return tuple(sorted(seen, key=lambda truth: truth.start_s))

    def pictures(self) -> Iterator[Image]:
        renderer = Renderer(Layout(self.lanes), self.conditions, self.size_px, self.label, self.seed)
        return (renderer.picture(shown_s, sighting) for shown_s, sighting in self._sightings(self.actors))

    def detections(self) -> Iterator[Detections]:
        random, last_s, found = np.random.default_rng(self.seed), None, Detections.empty()
        for shown_s, sighting in self._sightings(self.actors):
            if shown_s != last_s:
                found, last_s = sense(sighting, self.conditions, shown_s, random), shown_s
            yield found

    def write_video(self, path: Path) -> None:
        """H.264 in MP4, with a keyframe every two seconds."""
        rate = Fraction(self.fps).limit_denominator(1001)
        options = {"preset": "superfast", "crf": "21", "bf": "0", "g": str(max(1, round(2 * self.fps)))}
        with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as container:
            stream = container.add_stream("libx264", rate, options)
            stream.width, stream.height = self.size_px
            stream.pix_fmt = "yuv444p" if stream.width % 2 or stream.height % 2 else "yuv420p"
            # x264's output depends on how many threads it has.
            stream.thread_type, stream.codec_context.thread_count = "FRAME", 2
            reformatter = VideoReformatter()
            for picture in self.pictures():
                frame = av.VideoFrame.from_numpy_buffer(picture, "bgr24")
                container.mux(stream.encode(reformatter.reformat(frame, format=stream.pix_fmt, threads=1)))
            container.mux(stream.encode())

    def write_detections(self, path: Path) -> None:
        """MOTChallenge text, compressed if the name ends in `.gz`."""
        frames = []
        for number, found in enumerate(self.detections(), 1):
            rows = np.full((max(len(found), 1), 10), -1.0)
            rows[:, 0] = number
            if len(found):
                sizes = found.boxes[:, 2:] - found.boxes[:, :2]
                rows[:, 2:8] = np.column_stack((found.boxes[:, :2], sizes, found.scores, found.kinds))
            frames.append(rows)
        np.savetxt(path, np.vstack(frames), fmt="%d,%d,%.1f,%.1f,%.1f,%.1f,%.2f,%d,%d,%d")

    @cached_property
    def _played(self) -> tuple[list[Actor], list[Happening]]:
        layout = Layout(self.lanes)
        first_s = min([0.0, *(incident.at_s for incident in self.incidents)]) - _WARM_UP_S
        last_s = max([self.duration_s, *(incident.at_s for incident in self.incidents)]) + 1
        times_s = np.arange(round(first_s / STEP_S), round(last_s / STEP_S)) * STEP_S
        queues = [incident for incident in self.incidents if isinstance(incident, Queue)]
        scripts = [incident for incident in self.incidents if isinstance(incident, Incident)]
        happenings = [happening for script in scripts for happening in script.play(layout, times_s)]
        subjects = list(dict.fromkeys(actor for happening in happenings for actor in happening.actors))
        actors = list(subjects)
        for side, random in zip(Side, np.random.default_rng(self.seed).spawn(2), strict=True):
            traffic = Carriageway(layout, side, self.flow_per_lane_hour, queues, subjects, times_s, random)
            actors += traffic.actors.values()
            happenings += traffic.happenings()
        return actors, happenings

    def _sightings(self, actors: Sequence[Actor]) -> Iterator[tuple[float, Sighting]]:
        """For each frame, the moment that it shows and which of `actors` are in it."""
        shown_s = np.array([self.conditions.shown_s(time_s) for time_s in self.times_s.tolist()])
        # A few seconds at a time, so that memory does not grow with duration times traffic.
        for part_s in np.array_split(shown_s, len(shown_s) // 256 + 1):
            ids = [i for i, a in enumerate(actors) if a.times_s[0] <= part_s[-1] and a.times_s[-1] >= part_s[0]]
            tracks = np.array([actors[index].at(part_s) for index in ids]).reshape(len(ids), len(part_s), 3)
            for time_s, poses in zip(part_s.tolist(), tracks.swapaxes(0, 1), strict=True):
                camera = self.conditions.camera(self.size_px, time_s)
                boxes = camera.boxes([actors[index].kind for index in ids], poses)
                rows = np.flatnonzero(((boxes[:, 2:] > 0) & (boxes[:, :2] < self.size_px)).all(axis=1))
                rows = rows[np.argsort(-poses[rows, 1])]
                seen = [ids[row] for row in rows.tolist()]
                yield time_s, Sighting(camera, seen, [actors[index].kind for index in seen], poses[rows], boxes[rows])

    def _truth(self, happening: Happening) -> Truth | None:
        rows: dict[int, list[tuple[float, ...]]] = {}
        for time_s, (shown_s, sighting) in zip(self.times_s, self._sightings(happening.actors), strict=True):
            boxes = np.clip(sighting.boxes + np.tile(self.conditions.offset_px(shown_s), 2), 0, self.size_px * 2)
            for index, box in zip(sighting.ids, boxes, strict=True):
                if (box[2:] - box[:2]).max() >= _VISIBLE_PX:
                    rows.setdefault(index, []).append((time_s, *box))
        tables = {index: np.array(rows[index]) for index in sorted(rows)}
        trails = tuple(Trail(i, happening.actors[i].kind, table[:, 0], table[:, 1:]) for i, table in tables.items())
        if not trails:
            return None
        start_s = max(happening.start_s, min(trail.times_s[0] for trail in trails))
        end_s = min(happening.end_s, max(trail.times_s[-1] for trail in trails))
        return Truth(happening.category, float(start_s), float(end_s), trails) if start_s <= end_s else None
