from django.contrib.auth.views import LogoutView
from django.urls import path

from frontend.views import api, cameras, clips, incidents, signing_in, status

urlpatterns = [
    path("", incidents.queue, name="incidents"),
    path("incidents/<int:event_id>/", incidents.detail, name="incident"),
    path("clips/", clips.index, name="clips"),
    path("clips/<int:clip_id>/", clips.detail, name="clip"),
    path("clips/<int:clip_id>/retry/", clips.retry, name="retry-clip"),
    path("clips/<int:clip_id>/remove/", clips.remove, name="remove-clip"),
    path("cameras/", cameras.index, name="cameras"),
    path("cameras/demo/remove/", cameras.remove_demo, name="remove-demo"),
    path("status/", status.index, name="status"),
    path("api/docs/", api.index, name="api-docs"),
    path("sign-in/", signing_in.SignInView.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("first-start/<token>/", signing_in.create_administrator, name="first-start"),
]
