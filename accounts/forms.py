from django.contrib.auth.forms import UserCreationForm, UsernameField

from accounts.models import Role, User


class FirstAdministratorForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}

    def save(self, commit: bool = True) -> User:
        self.instance.role = Role.ADMINISTRATOR
        return super().save(commit)
