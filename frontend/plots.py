"""The geometry of the console's charts. Templates draw it as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Any

from django.utils.translation import gettext as _

LEFT, RIGHT, TOP, BOTTOM = 40, 410, 8, 128  # Within the view box of parts/plots.html.
Reading = Mapping[str, float | None]
Sample = tuple[float, float, float, float]  # Time, value, and the lower and upper edge of normal.


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    line: str
    band: str
    alert_x: str
    x_ticks: list[tuple[str, str]]
    y_ticks: list[tuple[str, str]]


def why_it_fired(readings: Sequence[Reading], alert_s: float) -> list[Plot]:
    """A plot is left out where nothing was measured."""

    def series(*names: str) -> list[Any]:
        rows = ([reading.get(name) for name in ("time_s", *names)] for reading in readings)
        return [(row[0] - alert_s, *row[1:]) for row in rows if row[0] is not None and None not in row]

    pace = [(t, 100 * v, 100 * (1 - band), 100 * (1 + band)) for t, v, band in series("pace", "pace_band")]
    sideways = [(t, v, -band, band) for t, v, band in series("sideways_m_s", "sideways_band_m_s")]
    score = [(t, v, 0.0, 1.0) for t, v in series("score")]
    plots = [
        (_("Speed along the road"), _("Per cent of the usual speed there. Below 0 is against the flow."), pace),
        (_("Sideways speed"), _("Metres a second, estimated from the size of cars."), sideways),
        (_("Surprise"), _("The boundary of normal is 1."), score),
    ]
    times_s = [0.0, *(sample[0] for *_words, samples in plots for sample in samples)]
    return [_plot(title, caption, samples, times_s) for title, caption, samples in plots if samples]


def _plot(title: str, caption: str, samples: Sequence[Sample], times_s: Sequence[float]) -> Plot:
    first_s, last_s = min(times_s) - 0.2, max(times_s) + 0.2
    values = [0.0, *(value for sample in samples for value in sample[1:])]
    levels = ticks(min(values), max(*values, min(values) + 0.1), 5)
    moments = ticks(first_s, last_s, 7)

    def x(time_s: float) -> str:
        return f"{LEFT + (RIGHT - LEFT) * (time_s - first_s) / (last_s - first_s):.1f}"

    def y(value: float) -> str:
        return f"{BOTTOM - (BOTTOM - TOP) * (value - levels[0]) / (levels[-1] - levels[0]):.1f}"

    def points(column: int) -> list[str]:
        return [f"{x(sample[0])},{y(sample[column])}" for sample in samples]

    # The boundary of surprise holds at all times, also where there is one score alone.
    edges = {sample[2:] for sample in samples}
    if len(edges) == 1:
        low, high = edges.pop()
        band = [f"{LEFT},{y(low)}", f"{RIGHT},{y(low)}", f"{RIGHT},{y(high)}", f"{LEFT},{y(high)}"]
    else:
        band = [*points(2), *reversed(points(3))]
    return Plot(
        title,
        caption,
        # The first point twice, so that a single one is drawn as a dot.
        line=" ".join([points(1)[0], *points(1)]),
        band=" ".join(band),
        alert_x=x(0),
        x_ticks=[(x(at), f"{at:+g} s" if abs(at) > 1e-9 else _("alert")) for at in moments if first_s <= at <= last_s],
        y_ticks=[(y(level), f"{round(level, 6):g}") for level in levels],
    )


def ticks(low: float, high: float, steps: int) -> list[float]:
    """Round values that enclose the range. Matplotlib has this, but would add a second to the first such page."""
    least = (high - low) / steps
    step = next(size for factor in (1, 2, 5, 10) if (size := factor * 10.0 ** floor(log10(least))) >= least)
    return [index * step for index in range(floor(low / step), ceil(high / step) + 1)]


def along(positions: Sequence[float]) -> list[str]:
    """Where each lies on a strip, as a percentage. All at one place stand in the middle."""
    low, high = min(positions), max(positions)
    return [f"{(at - low) / (high - low) if high > low else 0.5:.2%}" for at in positions]
