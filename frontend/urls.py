from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, path
from django.views.decorators.cache import cache_control
from django.views.i18n import JavaScriptCatalog

from accounts.api.base import View
from frontend.views import (
    actions,
    administration,
    api,
    cameras,
    clips,
    downloads,
    history,
    incidents,
    queue,
    signing_in,
    status,
    uploads,
)


def on(method: str, route: str, view: type[View], handler: str, name: str) -> URLPattern:
    return path(route, view.as_view({method: handler}), name=name)


urlpatterns = [
    path("", queue.index, name="incidents"),
    path("lanes/", queue.lanes, name="lanes"),
    path("pulse/", queue.pulse, name="pulse"),
    path("handover/", queue.handover, name="handover"),
    path("incidents/<int:event_id>/", incidents.detail, name="incident"),
    path("incidents/<int:event_id>/report/", incidents.report, name="report"),
    on("get", "incidents/<int:pk>/report.zip", downloads.EventDownloads, "report", "report-archive"),
    path("history/", history.index, name="history"),
    on("get", "history/labels.zip", downloads.EventDownloads, "labels", "labels"),
    path("statistics/", history.statistics, name="statistics"),
    path("clips/", clips.index, name="clips"),
    path("clips/<int:clip_id>/", clips.detail, name="clip"),
    on("get", "clips/<int:pk>/video.mp4", downloads.ClipDownloads, "video", "clip-video"),
    on("post", "clips/<int:pk>/misses/", actions.ClipActions, "mark_miss", "mark-miss"),
    on("delete", "misses/<int:pk>/", actions.ClipActions, "remove_miss", "remove-miss"),
    *(
        on("post", f"uploads/{step}/", uploads.Uploads, step, f"upload-{step}")
        for step in ("begin", "piece", "finish", "discard")
    ),
    path("cameras/", cameras.index, name="cameras"),
    path("cameras/add/", cameras.add, name="add-camera"),
    on("post", "cameras/try/", actions.CameraActions, "try_address", "try-address"),
    path("cameras/<int:camera_id>/", cameras.detail, name="camera"),
    on("post", "cameras/<int:pk>/forget/", actions.CameraActions, "forget", "forget-road"),
    path("status/", status.index, name="status"),
    path("administration/users/", administration.users, name="users"),
    path("administration/keys/", administration.keys, name="keys"),
    path("administration/webhooks/", administration.webhooks, name="webhooks"),
    path("administration/retention/", administration.retention, name="retention"),
    on("post", "administration/retention/save/", actions.SiteActions, "set_retention", "set-retention"),
    path("administration/audit/", administration.audit, name="audit"),
    path("api/docs/", api.index, name="api-docs"),
    path(
        "words.js",
        cache_control(private=True, max_age=3600)(JavaScriptCatalog.as_view(packages=["frontend"])),
        name="catalog",
    ),
    path("sign-in/", signing_in.SignInView.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("first-start/<token>/", signing_in.create_administrator, name="first-start"),
]
