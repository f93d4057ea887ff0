"""The HTML reports. Each is one file, with its pictures inside, that can be mailed or printed."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from inference.evaluation.results import InputResult
from inference.reasoning.text import plain_line
from vibes_site.commandline.wording import clock, counted, outcome

if TYPE_CHECKING:
    from vibes_site.commandline.figures import Section
    from vibes_site.commandline.trial import Evaluation, Trial


def write_report(results: Sequence[InputResult], method: str, out: Path) -> Path:
    return _render(out / "report.html", results=results, method=method)


def write_evaluation(evaluation: "Evaluation", sections: Sequence["Section"], trial: "Trial", out: Path) -> Path:
    """The page, and the files that it links to."""
    from inference.evaluation.judging import write_sheet
    from inference.evaluation.plot import plot_tradeoff

    (out / "figures.json").write_text(evaluation.to_json())
    write_report(trial.results, evaluation.method, out)
    plot = out / "tradeoff.png"
    plot.unlink(missing_ok=True)
    return _render(
        out / "evaluation.html",
        sections=sections,
        plot=plot_tradeoff(evaluation.tradeoff, plot) and plot,
        sheet=evaluation.acceptance.overall.labelled and write_sheet(trial.variants, out).name,
    )


def _render(path: Path, **values: object) -> Path:
    pages = Environment(
        loader=PackageLoader("vibes_site.commandline"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters |= {"clock": clock, "counted": counted, "outcome": outcome, "plain": plain_line, "inline": _inline}
    pages.get_template(path.name).stream(values).dump(str(path), "utf-8")
    return path


def _inline(picture: Path) -> str:
    kind = "png" if picture.suffix == ".png" else "jpeg"
    return f"data:image/{kind};base64,{b64encode(picture.read_bytes()).decode()}"
