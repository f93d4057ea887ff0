"""Each track's reference distribution through time."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from inference.detections import Bools, Floats, Ints
from inference.kinematics.posterior import Reference, Source, posterior
from inference.settings import Settings


class References:
    """Estimates afresh at each step. The paper's ablation without updates keeps a track's first estimate instead."""

    def __init__(self, settings: Settings) -> None:
        self._updates = settings.posterior_updates
        self._first: dict[int, Floats] = {}

    def estimate(self, ids: Ints, ready: Bools, sources: Sequence[Source], least_variance: Floats | float) -> Reference:
        reference = posterior(sources, least_variance)
        if self._updates:
            return reference
        fields = np.array(astuple(reference))
        self._first = {
            track_id: self._first.get(track_id, fields[..., row])
            for row, track_id in enumerate(ids.tolist())
            if ready[row] or track_id in self._first
        }
        columns = [self._first.get(track_id, fields[..., row]) for row, track_id in enumerate(ids.tolist())]
        return Reference(*np.stack(columns, axis=-1))
