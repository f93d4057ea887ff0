"""Detection rate against false alerts, over the settings that trade one for the other."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from inference.evaluation.acceptance import Figures
from inference.evaluation.intervals import Estimate

_MARKERS = "osD^v"


def plot_tradeoff(points: Mapping[str, Figures], path: Path) -> bool:
    """False, with nothing written, where the labels give only one of the two figures."""
    figure = Figure((7, 4.4), dpi=140, layout="constrained")
    axes = figure.add_subplot(xlabel="False alerts a camera-day", ylabel="Detection rate", ylim=(-0.03, 1.03))
    for (name, figures), marker in zip(points.items(), _MARKERS, strict=False):
        false, found = figures.false_per_camera_day, figures.detection_rate
        if not false or not found:
            return False
        # Hollow and of different shapes, because settings often give the same point.
        style = {"marker": marker, "markersize": 9, "markerfacecolor": "none", "linewidth": 1, "capsize": 3}
        axes.errorbar(false.value, found.value, _reach(found), _reach(false), label=name, **style)  # type: ignore[arg-type]
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title("Bars are 95% confidence intervals", fontsize="medium")
    axes.grid(alpha=0.3)
    axes.legend(title="Sensitivity")
    figure.savefig(path, metadata={"Software": None})
    return True


def _reach(estimate: Estimate) -> list[list[float]]:
    return [[estimate.value - (estimate.low or 0)], [(estimate.high or estimate.value) - estimate.value]]
