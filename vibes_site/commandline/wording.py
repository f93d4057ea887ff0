"""Phrases that the table and the HTML report share."""

from inference.evaluation.results import InputResult


def clock(time_s: float) -> str:
    """As a video player shows it: 1:07.5, or 1:01:07.5."""
    minutes, tenths = divmod(round(time_s * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{f'{hours}:{minutes:02d}' if hours else minutes}:{tenths / 10:04.1f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def outcome(result: InputResult) -> str:
    """Says "no incident" only of an input that was seen in full."""
    if not result.read and not result.analysed_s:
        return "Not analysed."
    span = clock(result.analysed_s)
    if result.problems:
        found = f" {counted(result.incidents, 'incident')} found." if result.incidents else ""
        return (
            f"Analysed {span} with {counted(len(result.problems), 'problem')}: incidents may have been missed.{found}"
        )
    return f"{counted(result.incidents, 'incident') if result.incidents else 'No incident'} in {span}."
