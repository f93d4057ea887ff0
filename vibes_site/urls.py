from django.urls import include, path
from mozilla_django_oidc.views import OIDCAuthenticationCallbackView, OIDCAuthenticationRequestView

from vibes_site import views
from vibes_site.health import healthz
from vibes_site.metrics import metrics

handler404 = views.not_found
handler500 = views.server_error
urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("api/schema/", views.SchemaView.as_view(), name="api-schema"),
    path("oidc/start/", views.with_provider(OIDCAuthenticationRequestView), name="oidc_authentication_init"),
    path("oidc/callback/", views.with_provider(OIDCAuthenticationCallbackView), name="oidc_authentication_callback"),
    path("", include("events.urls")),
    path("", include("frontend.urls")),
]
