"""Which addresses VIBES may contact. Private networks are allowed, since cameras live there."""

import socket
from collections.abc import Collection
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

import httpx

from inference.errors import InputError

HTTP = ("http", "https")
STREAMS = ("rtsp", "rtsps", *HTTP)
# Link-local, "this host" and multicast, and the two cloud metadata services that lie outside those.
FORBIDDEN = [
    ip_network(network)
    for network in (
        *("169.254.0.0/16", "fe80::/10", "0.0.0.0/8", "::/128", "224.0.0.0/4", "ff00::/8"),
        *("100.100.100.200/32", "fd00:ec2::/32"),
    )
]
_NAT64 = ip_network("64:ff9b::/96")


class AddressError(InputError):
    """The message never repeats the address, which may hold a secret."""


def check_address(url: str, schemes: Collection[str] = HTTP) -> None:
    """What can be told without a name server. A name is checked each time that it is used."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise AddressError("The address has a malformed host or port.") from None
    if parts.scheme not in schemes:
        raise AddressError(f"The address must start with one of: {', '.join(f'{name}://' for name in schemes)}")
    if not host or port == 0 or not url.isprintable() or " " in url:
        raise AddressError("The address needs a host, and may hold no spaces or control characters.")
    try:
        allowed_addresses(host, flags=socket.AI_NUMERICHOST)
    except socket.gaierror:
        return


def allowed_addresses(host: str, flags: int = 0) -> list[str]:
    """Raises `AddressError` if any of the host's addresses is forbidden, and `OSError` if it has none."""
    found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)]
    if any(map(is_forbidden, found)):
        raise AddressError("The address is link-local, multicast or a cloud's metadata service, which is not allowed.")
    return found


def is_forbidden(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = ip_address(address.packed[-4:])
    return any(address in network for network in FORBIDDEN)


class _GuardedTransport(httpx.HTTPTransport):
    """Connects to the very address that it checked, so that a name cannot change its meaning in between."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        check_address(str(request.url))
        host = request.url.raw_host.decode()
        try:
            *others, last = allowed_addresses(host)
        except OSError as error:
            raise httpx.ConnectError(error.strerror or "Unknown host", request=request) from None
        for address in others:
            try:
                return self._send(request, host, address)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return self._send(request, host, last)

    def _send(self, request: httpx.Request, host: str, address: str) -> httpx.Response:
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": host},
        )
        return super().handle_request(pinned)


def guarded_client(*, verify: bool = True, **options: Any) -> httpx.Client:
    """Its requests, and any redirect that it follows, raise `AddressError`. It uses no proxy."""
    # Connections are pooled by address, so a kept one could serve a name that its certificate does not cover.
    transport = _GuardedTransport(verify=verify, limits=httpx.Limits(max_keepalive_connections=0))
    return httpx.Client(transport=transport, trust_env=False, **options)
