"""The ASGI application. `vibes serve` imports it once Django is set up."""

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.core.handlers.asgi import ASGIHandler
from django.urls import path, re_path

from events.consumers import EventsConsumer
from vibes_site.guards import BodyGuard, OriginGuard

sockets = URLRouter([path("ws/events/", EventsConsumer.as_asgi()), re_path("", WebsocketDenier.as_asgi())])
application = ProtocolTypeRouter({"http": BodyGuard(ASGIHandler()), "websocket": OriginGuard(sockets)})
