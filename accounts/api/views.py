from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import services
from accounts.api.base import TimeField, View, filtered_by, list_of, names
from accounts.models import ApiKey, AuditEntry, Role, Scope, User


class UserSerializer(serializers.ModelSerializer[User]):
    camera_groups = names(help_text="Empty means every camera.")
    password = serializers.CharField(write_only=True, required=False, max_length=500, trim_whitespace=False)

    class Meta:
        model = User
        fields = ["id", "username", "password", "role", "camera_groups", "is_active", "last_login"]
        read_only_fields = ["last_login"]


class KeySerializer(serializers.ModelSerializer[ApiKey]):
    camera_groups = names(help_text="Empty means every camera.")
    scopes = list_of(Scope.choices, help_text="Empty means all that the role allows.")
    expires_at = TimeField(required=False, allow_null=True)
    revoked_at = TimeField(read_only=True, allow_null=True)
    last_used_at = TimeField(read_only=True, allow_null=True)

    class Meta:
        model = ApiKey
        read_only_fields = ["prefix"]
        fields = [
            "id", "name", "prefix", "role", "scopes", "camera_groups", "created_at", "expires_at", "revoked_at",
            "last_used_at",
        ]  # fmt: skip


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(help_text="Shown only this once.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]


class AuditSerializer(serializers.ModelSerializer[AuditEntry]):
    class Meta:
        model = AuditEntry
        fields = ["id", "at", "actor", "address", "action", "subject", "detail"]


class AuditFilterSerializer(serializers.Serializer[None]):
    actor = serializers.CharField(required=False)
    action = serializers.CharField(required=False, help_text="Such as `evidence.download`.")
    subject = serializers.CharField(required=False, help_text="Such as `event 12`.")
    since = TimeField(required=False, source="at__gte")
    until = TimeField(required=False, source="at__lt")


class AccountsView(mixins.ListModelMixin, View):
    scope = Scope.ACCOUNTS
    read_role = Role.ADMINISTRATOR


class UserView(mixins.RetrieveModelMixin, AccountsView):
    """Users are deactivated, never deleted, so that the audit log's names keep their meaning."""

    queryset = User.objects.all()
    serializer_class = UserSerializer

    def create(self, request: Request) -> Response:
        return self.answer(services.save_user(self.access, User(), **self.body(UserSerializer)), 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        user = self.get_object()
        return self.answer(services.save_user(self.access, user, **self.changes(user)))


class KeyView(mixins.RetrieveModelMixin, AccountsView):
    queryset = ApiKey.objects.all()
    serializer_class = KeySerializer

    @extend_schema(responses={201: NewKeySerializer})
    def create(self, request: Request) -> Response:
        key, token = services.add_key(self.access, **self.body(KeySerializer))
        return Response({**KeySerializer(key).data, "key": token}, 201, headers={"Cache-Control": "no-store"})

    def destroy(self, request: Request, pk: str) -> Response:
        """Revoke the key. It stays in the list."""
        services.revoke_key(self.access, self.get_object())
        return Response(status=204)


@filtered_by(AuditFilterSerializer)
class AuditView(AccountsView):
    queryset = AuditEntry.objects.all()
    serializer_class = AuditSerializer

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**self.query(AuditFilterSerializer))
