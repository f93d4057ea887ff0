from django import template

from events import rules
from events.models import Event, Finding

register = template.Library()


@register.filter
def clock(time_s: float) -> str:
    """As a video player shows it: 1:07, or 1:01:07."""
    minutes, seconds = divmod(int(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


@register.filter
def lead(event: Event) -> Finding:
    return rules.leading(list(event.findings.all()), event.footage_s)


@register.filter
def pictured(event: Event) -> Finding | None:
    """The finding whose storyboard stands for the event. An earlier one serves until the leading one's is cut."""
    return next((finding for finding in (lead(event), *event.findings.all()) if finding.storyboard), None)


@register.simple_tag
def span(event: Event) -> dict[str, str]:
    """Where the event lies on its clip's timeline, in percent."""
    assert event.clip
    length_s = max(event.clip.length_s, event.end_s or event.alert_s, 1.0)
    end_s = max(event.clip.analysed_s, event.alert_s) if event.end_s is None else event.end_s
    times_s = {"start": event.start_s, "alert": event.alert_s, "length": end_s - event.start_s}
    return {name: f"{time_s / length_s:.2%}" for name, time_s in times_s.items()}
