from typing import Any

from django import template
from django.utils import timezone
from django.utils.translation import gettext as _

from cameras.models import FAULTS, Clip, State
from events import rules
from events.models import Event, Finding, Miss
from frontend import plots
from frontend.words import WORDS

register = template.Library()
TONES = {State.WATCHING: "good", State.LEARNING: "busy", State.DISABLED: ""} | dict.fromkeys(FAULTS, "bad")


@register.filter
def word(value: object, kind: str) -> str:
    return str(WORDS[kind].get(str(value), value))


@register.filter
def tone(state: State) -> str:
    return TONES.get(state, "warn")


@register.filter
def clock(time_s: float) -> str:
    """As a video player shows it: 1:07, or 1:01:07."""
    minutes, seconds = divmod(int(max(time_s, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


@register.filter
def time_left(clip: Clip) -> str:
    """At the pace so far, once there is enough of it to go by."""
    if not (clip.started_at and clip.duration_s) or clip.analysed_s < 3:
        return ""
    return clock((timezone.now() - clip.started_at).total_seconds() * (clip.duration_s / clip.analysed_s - 1))


@register.filter
def percent(share: float | None) -> str:
    """Never rounded up to 100%: a camera that was blind for a minute was not always there."""
    if share is None:
        return "-"
    return f"{min(share, 0.999) if share < 1 else share:.1%}".replace(".0%", "%")


@register.filter
def lead(event: Event) -> Finding:
    return rules.leading(list(event.findings.all()), event.footage_s)


@register.filter
def place(event: Event) -> str:
    """As `placeOf` in card.js. What is not known is left out."""
    camera, direction = event.camera, event.carriageway or (event.flow and word(event.flow, "flow"))
    post = camera and camera.kilometre_post is not None and _("km %(post)s") % {"post": f"{camera.kilometre_post:.10g}"}
    parts = [camera and camera.road, post, direction, event.in_lane is False and _("Shoulder")]
    return " · ".join(str(part) for part in parts if part)


@register.filter
def why(finding: Finding) -> list[plots.Plot]:
    return plots.why_it_fired(finding.readings, finding.alert_s)


@register.simple_tag
def span(mark: Event | Miss) -> dict[str, str]:
    """Where it lies on its clip's timeline, in percent."""
    assert mark.clip
    alert_s = mark.alert_s if isinstance(mark, Event) else mark.start_s
    length_s = max(mark.clip.length_s, alert_s, 1.0)
    end_s = max(mark.clip.analysed_s, alert_s) if mark.end_s is None else min(mark.end_s, length_s)
    times_s = {"start": mark.start_s, "alert": alert_s, "length": max(end_s - mark.start_s, 0)}
    return {name: f"{time_s / length_s:.2%}" for name, time_s in times_s.items()}


@register.simple_tag
def column(hour: int, count: int, most: int) -> dict[str, str]:
    """One of 24 bars, in percent of the chart. Labels take the rest of its height."""
    height = 0.78 * count / most
    shares = {"x": hour / 24 + 0.005, "middle": (hour + 0.5) / 24, "y": 0.88 - height, "height": height}
    return {name: f"{share:.2%}" for name, share in shares.items()}


@register.inclusion_tag("frontend/parts/field.html")
def field(name: str, label: str, value: Any = "", **options: Any) -> dict[str, Any]:
    """A labelled input that forms.js can read. `choices` maps values to labels, and `type="many"` ticks several."""
    chosen = [str(one) for one in value] if isinstance(value, list) else [str(value)]
    shown = "\n".join(chosen) if value is not None else ""
    pairs = [(str(key), text, str(key) in chosen) for key, text in (options.pop("choices", None) or {}).items()]
    return {"name": name, "label": label, "value": value, "shown": shown, "pairs": pairs, "type": "text"} | options
