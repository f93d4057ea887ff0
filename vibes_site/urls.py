from django.urls import include, path

from vibes_site.health import healthz

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("", include("events.urls")),
    path("", include("frontend.urls")),
]
