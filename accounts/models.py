from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """Our own model from the first migration, because Django cannot swap it later."""
