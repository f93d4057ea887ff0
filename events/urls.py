from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter

from events.api import views
from events.media import evidence

router = SimpleRouter()
router.register("cameras", views.CameraViewSet, "api-camera")
router.register("clips", views.ClipViewSet, "api-clip")
router.register("events", views.EventViewSet, "api-event")
router.register("changes", views.ChangeViewSet, "api-change")

urlpatterns = [
    path("api/v1/", include(router.urls)),
    re_path(r"^media/findings/([0-9]+)/(storyboard|comparison)\.jpg$", evidence, name="evidence"),
]
