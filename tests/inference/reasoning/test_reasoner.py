import base64
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from inference.reasoning import Explanation, Reasoner, VlmSettings
from inference.records import Category, Verdict
from tests.support.events import make_event
from tests.support.mock_vlm import MODEL, answer, completion, mock_vlm, refusal, silence
from tests.support.processes import PATIENCE_S

EVENT = make_event()
KEY = "sk-very-secret"


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr("inference.reasoning.reasoner.FIRST_BACKOFF_S", 0)


def explain(server, event=EVENT, **settings):
    return Reasoner(VlmSettings(server.url, **settings)).explain(event, b"storyboard", b"comparison")


def parts_of(request):
    return request.body["messages"][0]["content"]


def assert_unverified(explanation, words, retryable):
    assert (explanation.verdict, explanation.category) == (Verdict.UNVERIFIED, None)
    assert explanation.description == EVENT.description
    assert words in explanation.problem
    assert explanation.retryable is retryable


def test_a_finding_confirms_the_event_under_the_models_category():
    with mock_vlm(answer("fire", "A truck burns.", cause_or_consequence="Smoke hides lane 1.")) as server:
        explanation = explain(server)
    assert explanation == Explanation(
        Verdict.CONFIRMED, Category.FIRE, ("red truck",), "A truck burns. Smoke hides lane 1."
    )


def test_nothing_wrong_rejects_the_event_and_keeps_no_cause_or_vehicle():
    with mock_vlm(answer("nothing_wrong", "It is a sign.", cause_or_consequence="A crash.")) as server:
        assert explain(server) == Explanation(Verdict.REJECTED, None, (), "It is a sign.")


def test_a_model_that_cannot_tell_does_not_reject():
    with mock_vlm(answer("cannot_tell")) as server:
        assert_unverified(explain(server), "could not tell", retryable=False)


def test_the_request_holds_both_images_the_key_and_a_schema_that_xgrammar_supports():
    with mock_vlm() as server:
        explain(server, api_key=KEY, model="chosen")
    (request,) = server.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (request.body["model"], server.listings) == ("chosen", 0)
    urls = [part["image_url"]["url"] for part in parts_of(request) if part["type"] == "image_url"]
    assert [base64.b64decode(url.removeprefix("data:image/jpeg;base64,")) for url in urls] == [
        b"storyboard",
        b"comparison",
    ]
    assert request.body["response_format"]["type"] == "json_schema"
    schema = request.body["response_format"]["json_schema"]["schema"]
    assert schema["required"] == ["observation", "vehicles", "finding", "cause_or_consequence"]
    assert set(schema["properties"]["finding"]["enum"]) == {*Category, "nothing_wrong", "cannot_tell"}
    for unsupported in ("multipleOf", "uniqueItems", "ontains", "allOf", "format", "pattern", "propertyNames"):
        assert unsupported not in json.dumps(schema)


def test_the_first_part_is_the_same_for_every_event_and_carries_prompt_and_language():
    with mock_vlm() as server:
        for event in (EVENT, make_event(Category.SWERVE, description="A bus swerved.")):
            explain(server, event, prompt="Mind the tunnel.", language="Welsh")
    first, second = map(parts_of, server.requests)
    assert first[0] == second[0]
    assert first[0]["text"].startswith("Mind the tunnel.")
    assert "Welsh" in first[0]["text"]
    assert "A bus swerved." in second[-1]["text"]


def test_the_model_is_discovered_once_and_again_after_the_server_disowns_it():
    with mock_vlm(answer(), answer(), refusal(404, "The model does not exist."), answer()) as server:
        reasoner = Reasoner(VlmSettings(server.url + "/"))
        for _ in range(3):
            reasoner.explain(EVENT, b"", b"")
        assert server.listings == 1
        server.models = 200, {"data": [{"id": "newer"}]}
        assert reasoner.explain(EVENT, b"", b"").verdict is Verdict.CONFIRMED
    assert [request.body["model"] for request in server.requests] == [MODEL, MODEL, MODEL, "newer"]


@pytest.mark.parametrize("models", [(200, {"data": []}), (200, b"<html>"), (404, {"detail": "Not Found"})])
def test_an_address_that_lists_no_model_is_blamed(models):
    with mock_vlm() as server:
        server.models = models
        assert_unverified(explain(server), "VIBES_VLM_URL", retryable=False)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (completion("The truck appears to have stopped."), "response_format"),
        (completion('{"anomaly": true, "category": "none"}'), "form asked for"),
        (completion('{"observation": "A tru', "length"), "ran out of tokens"),
        (completion(None), "form asked for"),
        (answer("alien_landing"), "form asked for"),
        (answer(observation="long " * 100), "form asked for"),
        ((200, {"choices": []}), "not the OpenAI API's"),
        ((200, b"\xff\xfe<html>"), "not the OpenAI API's"),
        ((200, b"[" * 100_000), "not the OpenAI API's"),
        ((200, b" " * 2_000_000), "more than 256 KB"),
        (refusal(400, "At most 1 image(s) may be provided in one prompt."), "At most 1 image"),
        (refusal(400, "The decoder prompt is longer than the maximum model length."), "maximum model length"),
        (refusal(400, "The provided JSON schema contains features not supported by xgrammar."), "xgrammar"),
        ((401, {"error": "Unauthorized"}), "(Unauthorized). Check VIBES_VLM_API_KEY"),
        (refusal(404, "The model `x` does not exist."), "Check VIBES_VLM_MODEL"),
        ((422, {"detail": "Unexpected keys in the request: {'response_format'}"}), "response_format"),
    ],
)
def test_nonsense_and_refusals_leave_the_measured_description_and_are_not_repeated(reply, words):
    with mock_vlm(reply) as server:
        assert_unverified(explain(server), words, retryable=False)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply", [refusal(500, "EngineDeadError"), refusal(503, "Busy"), (429, b""), (502, b"<html>"), lambda _: None]
)
def test_a_passing_failure_is_tried_again_up_to_the_limit(reply):
    with mock_vlm(reply, answer()) as server:
        assert explain(server).verdict is Verdict.CONFIRMED
    with mock_vlm(reply) as server:
        assert_unverified(explain(server, attempts=2), "The VLM at 127.0.0.1", retryable=True)
    assert len(server.requests) == 2


def test_an_absent_server_is_named_without_the_password_in_its_address():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        explanation = Reasoner(VlmSettings(f"http://user:hunter2@{host}/v1")).explain(EVENT, b"", b"")
    assert_unverified(explanation, f"The VLM at {host} could not be reached", retryable=True)
    assert "hunter2" not in explanation.problem


def drip(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
    while not request.server.closing.wait(0.02):
        request.wfile.write(b" ")


@pytest.mark.parametrize("reply", [silence, drip])
def test_the_timeout_bounds_the_whole_exchange(reply):
    with mock_vlm(reply) as server:
        assert_unverified(explain(server, timeout_s=0.4), "no answer within 0.4 s", retryable=True)


def test_cancelling_ends_a_request_in_flight():
    def cancel_then_hang(request):
        reasoner.cancel()
        silence(request)

    with mock_vlm(cancel_then_hang) as server:
        reasoner = Reasoner(VlmSettings(server.url, timeout_s=3600))
        assert reasoner.explain(EVENT, b"", b"").verdict is Verdict.UNVERIFIED


def test_no_more_requests_are_in_flight_than_the_cap():
    pair, in_flight, counts = threading.Barrier(2, timeout=PATIENCE_S), set(), []

    def count(request):
        in_flight.add(request)
        pair.wait()
        request.server.closing.wait(0.05)
        counts.append(len(in_flight))
        in_flight.remove(request)
        return answer()

    with mock_vlm(count) as server, ThreadPoolExecutor(6) as threads:
        reasoner = Reasoner(VlmSettings(server.url, concurrency=2))
        verdicts = {each.verdict for each in threads.map(lambda _: reasoner.explain(EVENT, b"", b""), range(6))}
    assert (verdicts, max(counts)) == ({Verdict.CONFIRMED}, 2)


def test_a_key_that_the_server_repeats_is_removed():
    with mock_vlm(refusal(401, "." * 190 + KEY)) as server:
        assert "sk-" not in explain(server, api_key=KEY).problem


def test_neither_a_redirect_nor_a_proxy_takes_the_pictures_elsewhere(monkeypatch):
    with mock_vlm() as other, mock_vlm((307, b"", [("Location", f"{other.url}/chat/completions")])) as server:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert_unverified(explain(server), "answered 307", retryable=False)
    assert (other.requests, other.listings) == ([], 0)


def test_control_codes_are_taken_out_of_the_answer():
    with mock_vlm(answer(observation="卡车\x00停\x1b[2J\n", vehicles=["\x07", "van"])) as server:
        explanation = explain(server)
    assert (explanation.description, explanation.vehicles) == ("卡车 停 [2J", ("van",))


def test_whole_frames_are_sent_with_their_times_and_no_hint():
    with mock_vlm(answer("collision")) as server:
        explanation = Reasoner(VlmSettings(server.url)).review_frames([(1.0, b"a"), (3.0, b"b")])
    assert explanation.category is Category.COLLISION
    assert [part.get("text") for part in parts_of(server.requests[0])[1:]] == ["At 1.0 s:", None, "At 3.0 s:", None]
