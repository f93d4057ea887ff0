import os

import schemathesis
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, Phase, given, settings

from accounts import keys
from tests.support.api import act, report

EXAMPLES = int(os.environ.get("VIBES_TEST_EXAMPLES", "4"))


def test_the_schema_is_valid_and_complete():
    schema = SchemaGenerator().get_schema(public=True)
    validate_schema(schema)
    assert "Retry-After" in schema["paths"]["/api/v1/events/"]["get"]["responses"]["429"]["headers"]
    assert not GENERATOR_STATS


def test_schemathesis_finds_no_server_error_or_mismatch(site, sited_camera, clip, signed_in):
    """No worker runs here, so no address that it makes up is ever contacted."""
    schemathesis.checks.load_all_checks()
    names = ["not_a_server_error", "status_code_conformance", "content_type_conformance", "response_schema_conformance"]
    checks, camera = schemathesis.checks.CHECKS.get_by_names(names), sited_camera.pk
    headers = {"Authorization": f"Bearer {keys.issue(name='test', role='administrator')[1]}"}
    event = act(report(sited_camera), "confirm")
    ids = {"cameras": camera, "events": event.pk, "clips": clip.pk}
    for name, body in {
        "zones": {"camera": camera, "name": "z", "kind": "area", "points": [[0, 0], [1, 0], [0, 1]]},
        "carriageways": {"camera": camera, "flow": "away", "name": "northbound"},
        "webhooks": {"name": "w", "url": "http://127.0.0.1:1/"},
        "users": {"username": "other", "password": "far-field-30px"},
    }.items():
        ids[name] = signed_in.post(f"/api/v1/{name}/", body, "application/json").json()["id"]
    schema = schemathesis.openapi.from_url(f"{site}/api/schema/", headers=headers)

    def try_operation(operation, mode):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def run(case):
            # A made-up id gets no further than 404.
            if mode.is_positive and case.path_parameters and (known := ids.get(operation.path.split("/")[3])):
                case.path_parameters["id"] = known
            case.call_and_validate(base_url=site, headers=headers, checks=checks)

        run()

    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 70
    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
        try_operation(operation, schemathesis.GenerationMode.POSITIVE)
        if operation.body or operation.query:
            try_operation(operation, schemathesis.GenerationMode.NEGATIVE)
