from django.urls import URLPattern, include, path
from rest_framework.routers import SimpleRouter

from accounts.api import views as accounts
from accounts.api.base import View
from cameras.api.views import HealthView
from events.api import clips, events, feeds, road, webhooks
from events.media import EvidenceView

router = SimpleRouter()
router.register("cameras", road.CameraView, "api-camera")
router.register("zones", road.ZoneView, "api-zone")
router.register("carriageways", road.CarriagewayView, "api-carriageway")
router.register("mutes", road.MuteView, "api-mute")
router.register("clips", clips.ClipView, "api-clip")
router.register("events", events.EventView, "api-event")
router.register("webhooks", webhooks.WebhookView, "api-webhook")
router.register("deliveries", webhooks.DeliveryView, "api-delivery")
router.register("users", accounts.UserView, "api-user")
router.register("keys", accounts.KeyView, "api-key")
router.register("audit", accounts.AuditView, "api-audit")


def get(route: str, view: type[View], method: str, name: str) -> URLPattern:
    return path(route, view.as_view({"get": method}), name=name)


api = [
    get("changes/", events.SummaryView, "change_log", "api-changes"),
    get("statistics/", events.SummaryView, "statistics", "api-statistics"),
    get("health/", HealthView, "coverage", "api-health"),
    get("feeds/datex2.xml", feeds.FeedView, "datex", "api-datex"),
    get("feeds/events.geojson", feeds.FeedView, "geojson", "api-geojson"),
    *(
        get(f"evidence/<int:pk>/{name}.{extension}", EvidenceView, name, f"evidence-{name}")
        for name, extension in {"storyboard": "jpg", "comparison": "jpg", "video": "mp4", "footage": "mkv"}.items()
    ),
    *router.urls,
]
urlpatterns = [path("api/v1/", include(api))]
