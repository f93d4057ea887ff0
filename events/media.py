"""Evidence is reached through its finding, by a signed-in user, and never by a storage path."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from events.models import Finding


@require_safe
@cache_control(private=True, max_age=600)
def evidence(request: HttpRequest, finding_id: str, image: str) -> HttpResponse:
    file = getattr(get_object_or_404(Finding.objects.only(image), pk=int(finding_id)), image)
    if not file or not file.storage.exists(file.name):
        raise Http404
    with file.open():
        return HttpResponse(file.read(), content_type="image/jpeg")
