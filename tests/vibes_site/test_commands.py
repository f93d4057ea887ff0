from django.core.management import call_command


def test_createsuperuser_makes_an_administrator_and_promotes_nobody_else(transactional_db, django_user_model):
    django_user_model.objects.create_superuser("demoted")
    call_command("createsuperuser", "--no-input", "--username", "chief", "--email", "chief@example.org")
    roles = dict(django_user_model.objects.values_list("username", "role"))
    assert roles == {"demoted": "viewer", "chief": "administrator"}
