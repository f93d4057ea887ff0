"""Who is asking and what they may do: one answer for pages, the API, media and the websocket."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Self, TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponseBase

from accounts import keys
from accounts.models import ApiKey, Role, Scope, User

Row = TypeVar("Row", bound=Model)
View = Callable[..., HttpResponseBase]

# These reach across cameras: a webhook or a new key would be a way out of one's own groups.
SITE_WIDE = (Scope.WEBHOOKS, Scope.ACCOUNTS, Scope.METRICS)


@dataclass(frozen=True)
class Access:
    """Empty `groups` and `scopes` mean no limit."""

    name: str
    role: Role
    groups: tuple[str, ...] = ()
    scopes: tuple[str, ...] = ()
    user: User | None = None
    address: str = ""

    @classmethod
    def of(cls, holder: User | ApiKey, address: str = "") -> Self:
        role, groups = Role(holder.role), tuple(holder.camera_groups)
        if isinstance(holder, User):
            return cls(holder.username, role, groups, user=holder, address=address)
        return cls(str(holder), role, groups, tuple(holder.scopes), address=address)

    def refusal(self, role: Role, scope: Scope | None = None) -> str | None:
        if Role.values.index(self.role) < Role.values.index(role):
            return f"This needs the {role} role."
        if scope and self.scopes and scope not in self.scopes:
            return f"This needs a key with the {scope} scope."
        if self.groups and scope in SITE_WIDE:
            return "This needs access to every camera group."
        return None

    def allows(self, role: Role, scope: Scope | None = None) -> bool:
        return self.refusal(role, scope) is None

    def require(self, role: Role, scope: Scope | None = None) -> None:
        if reason := self.refusal(role, scope):
            raise PermissionDenied(reason)

    def sees(self, group: str | None) -> bool:
        return not self.groups or group in self.groups

    def limit(self, rows: QuerySet[Row], group_field: str = "camera__group") -> QuerySet[Row]:
        """What has no camera is in no group, so it is left out for whoever is limited."""
        return rows.filter(**{f"{group_field}__in": self.groups}) if self.groups else rows

    @property
    def operates(self) -> bool:
        return self.allows(Role.OPERATOR)

    @property
    def administers(self) -> bool:
        return self.allows(Role.ADMINISTRATOR)


SYSTEM = Access("(system)", Role.ADMINISTRATOR)


def client_address(request: HttpRequest) -> str:
    return request.META.get("REMOTE_ADDR", "")


def of_user(request: HttpRequest) -> Access:
    """For pages, which only a signed-in user reaches."""
    if not isinstance(request.user, User):
        raise PermissionDenied
    return Access.of(request.user, client_address(request))


def of_request(request: HttpRequest) -> Access | None:
    """For read-only views outside the API. A wrong key does not fall back on the session."""
    header = request.headers.get("Authorization", "")
    holder = keys.find(header) if keys.is_bearer(header) else request.user
    return Access.of(holder, client_address(request)) if isinstance(holder, User | ApiKey) else None


def requires(role: Role, scope: Scope | None = None) -> Callable[[View], View]:
    """Guards a page."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            of_user(request).require(role, scope)
            return view(request, *args, **kwargs)

        return guarded

    return decorate
