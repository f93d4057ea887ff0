"""The site's own views: the API's schema, errors under /api/, and the way to an identity provider."""

from collections.abc import Callable

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.views import defaults
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularAPIView

from accounts.api import errors
from accounts.api.base import JsonErrors
from accounts.models import Role

View = Callable[[HttpRequest], HttpResponseBase]


class SchemaView(SpectacularAPIView):
    read_role = Role.VIEWER
    renderer_classes = [OpenApiJsonRenderer]
    content_negotiation_class = JsonErrors


def not_found(request: HttpRequest, exception: Exception) -> HttpResponseBase:
    if request.path.startswith("/api/"):
        return JsonResponse(errors.body(404, "Not found."), status=404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponseBase:
    if request.path.startswith("/api/"):
        return JsonResponse(errors.body(500, "VIBES met an unexpected error. Its log has the details."), status=500)
    return defaults.server_error(request)


def with_provider(view_class: type) -> View:
    """The library's views read their settings when they are made, so they are made only if there are any."""

    @login_not_required
    def view(request: HttpRequest) -> HttpResponseBase:
        if not settings.OIDC_ISSUER:
            raise Http404
        return view_class.as_view()(request)  # type: ignore[attr-defined]

    return view
