"""The ASGI application. `vibes serve` imports it once Django is set up."""

import gc

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.core.handlers.asgi import ASGIHandler
from django.urls import get_resolver, path, re_path

from events.consumers import EventsConsumer
from vibes_site.guards import BodyGuard, OriginGuard

sockets = URLRouter([path("ws/events/", EventsConsumer.as_asgi()), re_path("", WebsocketDenier.as_asgi())])
application = ProtocolTypeRouter({"http": BodyGuard(ASGIHandler()), "websocket": OriginGuard(sockets)})

# A full collection walks every object of every library, which stalls a request for longer than it takes to answer.
# So load the views, then set aside all that exists.
get_resolver().check()
gc.freeze()
# A page of events makes thousands of objects. At the default of 700 they all grow old before the page is sent, and
# every twentieth request or so waits for a full collection. Those that do grow old are in cycles, and must not pile up.
gc.set_threshold(10_000, 0, 0)
