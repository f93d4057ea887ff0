import pytest

from inference.reasoning import VlmSettings, VlmSettingsError

URL = "http://127.0.0.1:8001/v1"


@pytest.mark.parametrize("environment", [{}, {"VIBES_VLM_URL": " ", "VIBES_VLM_MODEL": "qwen"}])
def test_without_an_address_there_is_no_vlm(environment):
    assert VlmSettings.from_environment(environment) is None


def test_every_field_comes_from_its_variable():
    values = {"URL": URL, "MODEL": "m", "API_KEY": "secret\n", "PROMPT": "Look.", "LANGUAGE": "Dutch"}
    values |= {"TIMEOUT_S": "2.5", "ATTEMPTS": "1", "CONCURRENCY": "8"}
    settings = VlmSettings.from_environment({f"VIBES_VLM_{name}": value for name, value in values.items()})
    assert settings == VlmSettings(URL, "m", "secret", "Look.", "Dutch", 2.5, 1, 8)
    assert "secret" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("URL", "secret:8001/v1"),
        ("URL", "ftp://user:secret@127.0.0.1/v1"),
        ("URL", "http://127.0.0.1:secret/v1"),
        ("URL", "http://[secret/v1"),
        ("API_KEY", "secret\nX-Other: 1"),
        ("API_KEY", "secreté"),
        ("TIMEOUT_S", "soon"),
        ("TIMEOUT_S", "nan"),
        ("ATTEMPTS", "0"),
        ("CONCURRENCY", "1.5"),
    ],
)
def test_a_bad_value_names_its_variable_and_no_secret(name, value):
    with pytest.raises(VlmSettingsError, match=f"VIBES_VLM_{name}") as raised:
        VlmSettings.from_environment({"VIBES_VLM_URL": URL, f"VIBES_VLM_{name}": value})
    assert "secret" not in str(raised.value)
