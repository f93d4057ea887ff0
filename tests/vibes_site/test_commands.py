import re

import pytest
from django.core.management import call_command, get_commands, load_command_class

OURS = [name for name, app in get_commands().items() if app == "vibes_site"]


@pytest.mark.parametrize("name", OURS)
def test_a_commands_help_lists_none_of_djangos_general_options(name):
    text = load_command_class("vibes_site", name).create_parser("vibes", name).format_help()
    assert text.startswith(f"usage: vibes {name} [-h]")
    assert re.findall("--(?:settings|pythonpath|verbosity|traceback|skip-checks|version|no-color)", text) == []


def test_djangos_system_checks_find_nothing(capsys):
    call_command("check", fail_level="WARNING")
    assert "no issues" in capsys.readouterr().out


def test_createsuperuser_makes_an_administrator_and_promotes_nobody_else(transactional_db, django_user_model):
    django_user_model.objects.create_superuser("demoted")
    call_command("createsuperuser", "--no-input", "--username", "chief", "--email", "chief@example.org")
    roles = dict(django_user_model.objects.values_list("username", "role"))
    assert roles == {"demoted": "viewer", "chief": "administrator"}
