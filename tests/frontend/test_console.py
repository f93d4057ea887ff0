"""The console in Chromium, with events written by the test in place of a worker."""

import hashlib
import re
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from accounts.access import SYSTEM
from accounts.models import ApiKey, User
from cameras import health
from cameras.models import Camera, Clip, Picture, Retention, State
from events import clips
from events.models import Event, Finding, Miss, Webhook, Zone
from events.services import changing, record_event
from events.webhooks.services import add_webhook
from inference.records import Category, Phase, Reading
from inference.video import Video
from inference.video.encoding import jpeg
from tests.support.api import receiver, report
from tests.support.events import make_event, make_trail
from tests.support.jobs import run_due_jobs
from tests.support.processes import PASSWORD
from tests.support.streams import web_server
from tests.support.videos import write_video

MARKUP = '<img src=x onerror="alert(1)"> & {{ 7 }}'


@pytest.fixture
def open_as(site, new_page):
    def open_console(user, **options):
        client, page = Client(), new_page(base_url=site, **options)
        client.force_login(user)
        page.context.add_cookies(
            [{"name": "vibes_session", "value": client.cookies["vibes_session"].value, "url": site}]
        )
        return visit(page, "/")

    return open_console


@pytest.fixture
def console(open_as, user):
    return open_as(user)


@pytest.fixture
def video(tmp_path):
    write_video(path := tmp_path / "road.mp4")
    return path


@pytest.fixture
def camera(sited_camera, video):
    """It has a picture. No worker runs, so nothing connects to its address."""
    Camera.objects.update(name=MARKUP, url="rtsp://127.0.0.1/road")
    health.report(sited_camera.pk, State.WATCHING, detector="yolo11n.pt", view=1)
    with Video(video) as opened:
        picture = jpeg(opened.frames_at([0])[0], 160)
    Picture.objects.create(camera=sited_camera, jpeg=picture, width_px=160, height_px=96, taken_at=timezone.now())
    return Camera.objects.get()


@pytest.fixture
def evidenced(camera, video):
    readings = tuple(Reading(time_s, 1 + time_s / 2, 0.3, 0.1, 0.5, 2.0) for time_s in (-2.0, -1.0, 0.0))
    event = report(camera, readings=readings, phase=Phase.FRAMED, trails=(make_trail([0, 4], (310, 210), 20),))
    with changing(Finding.objects.get().pk) as finding:
        finding.verdict, finding.vlm_category, finding.vlm_description = "confirmed", "stopped_vehicle", MARKUP
        finding.video_start_s = finding.footage_start_s = 0
        picture = bytes(camera.picture.jpeg)
        files = {"storyboard": picture, "comparison": picture, "video": video.read_bytes(), "footage": b"packets"}
        for name, content in files.items():
            getattr(finding, name).save(name, ContentFile(content), save=False)
    return event


def visit(page, path):
    page.goto(path)
    expect(page.locator("#connection")).to_have_text("Live")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_events_arrive_gravest_first_show_markup_as_text_and_leave_with_their_clip(clip, console):
    Clip.objects.update(name=MARKUP)
    record_event(clip, make_event())
    record_event(clip, make_event(Category.CONGESTION, incident=2))
    record_event(clip, make_event(Category.WRONG_WAY, incident=3))
    expect(console.locator(".card h2")).to_have_text(["Wrong way", "Stopped vehicle", "Congestion"])
    with changing(Finding.objects.get(category="wrong_way").pk) as finding:
        finding.verdict, finding.vlm_category, finding.vlm_description = "confirmed", "wrong_way", MARKUP
    expect(console.locator(".card .sentence").first).to_have_text(MARKUP)
    expect(console.locator("#notes .note > a")).to_have_text(MARKUP)
    expect(console.locator("#waiting")).to_be_hidden()
    clips.remove_clip(clip)
    expect(console.locator(".card")).to_have_count(0)


def test_a_live_alert_is_decided_by_keyboard_and_a_second_operator_sees_it(camera, console, open_as):
    second = open_as(User.objects.create_user("second", role="operator"))
    report(camera)
    expect(console.locator(".card[aria-current] .source")).to_have_text(MARKUP)
    expect(console.locator(".card .place")).to_have_text("A1 · km 12.4")
    expect(second.locator("#waiting")).to_contain_text("1 urgent alert is waiting")
    for keys, handling in [("c", "Confirmed · operator"), ("u", "New"), ("d3", None), ("u", "New")]:
        console.evaluate("void (window.done = new Promise((go) => document.addEventListener('vibes:decided', go)))")
        console.keyboard.type(keys)
        console.evaluate("done.then(() => true)")
        expect(second.locator(".card .handling")).to_have_text([handling] if handling else [])
        expect(second.locator("#waiting")).to_be_visible(visible=handling == "New")
    assert list(Event.objects.get().actions.values_list("kind", "text"))[2] == ("dismiss", "Works or patrol")


def test_an_urgent_alert_sounds_and_raises_a_desktop_notice(camera, console):
    console.add_init_script("""
        window.heard = [];
        OscillatorNode.prototype.start = function () { heard.push(this.frequency.value) };
        OscillatorNode.prototype.stop = () => {};
        window.Notification = class { static permission = "granted"; constructor(title) { heard.push(title) } };
    """)
    visit(console, "/history/").get_by_role("heading", name="History").click()
    report(camera)
    # It sounds again and again, on any page.
    console.evaluate("new Promise((go) => setInterval(() => heard.filter((hz) => hz === 880).length > 1 && go(), 50))")
    assert console.evaluate("heard").count("Stopped vehicle") == 1


def test_cards_do_not_move_under_the_pointer(camera, console):
    report(camera)
    console.locator(".card").hover()
    before = console.locator(".card").bounding_box()
    report(camera, Category.WRONG_WAY, incident=2)
    expect(console.locator("#held")).to_contain_text("Order held")
    assert console.locator(".card[data-category=stopped_vehicle]").bounding_box() == before
    console.mouse.move(0, 0)
    expect(console.locator(".card h2")).to_have_text(["Wrong way", "Stopped vehicle"])


def test_a_lost_connection_is_shown_and_what_happened_meanwhile_arrives(camera, console):
    links, cut = [], []
    console.route_web_socket(
        "**/ws/events/*", lambda link: link.close() if cut else links.append((link, link.connect_to_server()))
    )
    visit(console, "/")
    cut.append(True)
    for end in links[0]:
        end.close()
    expect(console.locator("#offline")).to_be_visible()
    report(camera)
    report(camera, Category.WRONG_WAY, incident=2)
    cut.clear()
    expect(console.locator(".card h2")).to_have_text(["Wrong way", "Stopped vehicle"])
    expect(console.locator("#offline")).to_be_hidden()


def test_a_blind_camera_and_a_lost_session_are_announced(camera, console, user):
    health.report(camera.pk, State.OFFLINE)
    expect(console.locator("#blind")).to_contain_text(f"{MARKUP} (offline)")
    User.objects.update(is_active=False)
    expect(console.locator("#signed-out")).to_be_visible()


def test_adding_a_camera_tests_its_address_and_shows_a_picture(console, video):
    with web_server({"/road.mp4": video.read_bytes()}) as server:
        console.get_by_role("link", name="Add a camera").click()
        expect(console.locator("#connection")).to_have_text("Live")
        console.get_by_label("Name", exact=True).fill(MARKUP)
        console.get_by_label("Stream address").fill(f"{server.url}/missing.mp4")
        press(console, "Add the camera")
        expect(console.locator(".trial .bad")).to_be_visible()
        assert not Camera.objects.exists()
        console.get_by_label("Stream address").fill(f"{server.url}/road.mp4")
        press(console, "Test the address")
        expect(console.locator(".trial img")).to_have_js_property("naturalWidth", 160)
        press(console, "Add the camera")
        expect(console.locator("h1")).to_have_text(MARKUP)
    assert Camera.objects.get().url == f"{server.url}/road.mp4"


def test_a_drawn_zone_silences_an_alert(camera, console, open_as, user):
    report(camera)
    expect(console.locator(".card")).to_have_count(1)
    editor = visit(open_as(user), f"/cameras/{camera.pk}/")
    press(editor, "Draw a zone")
    box = editor.locator("#view svg").bounding_box()
    for x, y in [(0.2, 0.3), (0.5, 0.3), (0.5, 0.6), (0.2, 0.6)]:
        editor.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])
    editor.get_by_label("Name of the zone").fill("Lay-by")
    editor.get_by_label("Kind").select_option("stopping_allowed")
    press(editor, "Save the zone")
    expect(editor.locator("#view text")).to_have_text("Lay-by (Stopping allowed)")
    expect(console.locator(".card")).to_have_count(0)
    expect(console.locator("#waiting")).to_be_hidden()
    expect(visit(console, "/?lane=muted").locator(".remarks")).to_have_text("Zone: Lay-by")

    editor.get_by_label("Speeding").last.select_option("off")
    press(editor, "Save the sensitivity")
    editor.on("dialog", lambda dialog: dialog.accept())
    press(editor, "Forget what was learned")
    expect(console.locator(".card")).to_have_count(0)
    assert (Zone.objects.count(), Camera.objects.get().sensitivity["speeding"]) == (0, "off")


def test_a_broken_upload_goes_on_and_its_clip_seeks_whatever_its_codec(console, faults, tmp_path):
    write_video(path := tmp_path / "<b>old.avi", 200, codec="ffv1")
    pieces = []

    def break_once(route):
        pieces.append(route.request)
        return route.abort() if len(pieces) == 2 else route.continue_()

    console.route("**/uploads/piece/", break_once)
    visit(console, "/clips/").set_input_files("[type=file]", path)
    expect(console.locator("#uploads")).to_contain_text("The connection broke")
    assert console.wait_for_event("response", lambda reply: "begin" in reply.url).json() == {"offset": 250000}
    expect(console.locator("h1")).to_have_text("<b>old.avi")
    assert "ERR_FAILED" in faults.pop()
    clip = Clip.objects.get()
    assert clip.file.read() == path.read_bytes()

    clips.cancel_clip(clip)
    Clip.objects.update(state="analysed", problems=[], analysed_s=20, width_px=160, height_px=96)
    record_event(clip, make_event(alert_s=12.0, phase=Phase.OPENED))
    expect(console.locator("#playback")).to_contain_text("is being made")
    run_due_jobs()
    expect(console.locator("video")).to_have_js_property("readyState", 4)
    press(console, "▸ 0:12")
    expect(console.locator("video")).to_have_js_property("currentTime", 12)
    press(console, "Mark a missed incident")
    press(console, "Save")
    expect(console.locator(".missed h3")).to_have_text("Collision")
    assert Miss.objects.get().start_s == 12


def test_erasing_what_a_page_shows_leads_on_though_the_page_hears_of_it_first(clip, console, site, faults):
    def answer_late(route):
        reply = route.fetch()
        console.evaluate("import('/static/frontend/js/regions.js').then((regions) => regions.refresh())")
        route.fulfill(response=reply)

    Clip.objects.update(state=Clip.State.CANCELLED)
    console.goto(f"{site}/clips/{clip.pk}/")
    console.route(f"**/api/v1/clips/{clip.pk}/", answer_late)
    console.on("dialog", lambda dialog: dialog.accept())
    press(console, "Erase")
    expect(console).to_have_url(f"{site}/clips/")
    faults[:] = [fault for fault in faults if "404" not in fault]


def test_a_file_over_the_limit_is_refused_before_it_is_sent(console, settings, faults):
    settings.MAX_UPLOAD_BYTES = 10**6
    visit(console, "/clips/")
    console.set_input_files("[type=file]", {"name": "big.mp4", "mimeType": "video/mp4", "buffer": bytes(10**6 + 1)})
    expect(console.locator("#uploads")).to_contain_text("Not uploaded. The file is over the limit of 1 MB")
    assert "status of 400" in faults.pop()
    assert not Clip.objects.exists()


def test_an_incident_shows_why_it_fired_takes_a_note_and_reports_with_its_evidence(evidenced, console):
    visit(console, f"/incidents/{evidenced.pk}/")
    expect(console.locator("#player .subject")).to_have_attribute("x", "300")
    expect(console.locator(".plots h3")).to_have_text(["Speed along the road", "Sideways speed", "Surprise"])
    expect(console.locator("#answer")).to_contain_text(MARKUP)
    console.get_by_label("Note").fill("Patrol <b>sent</b>")
    press(console, "Add the note")
    expect(console.locator("#steps")).to_contain_text("Patrol <b>sent</b>")
    console.get_by_role("link", name="Report").click()
    digest = hashlib.sha256(b"packets").hexdigest()
    for text in (digest, "yolo11n.pt", "Patrol <b>sent</b>", MARKUP):
        expect(console.locator(".report")).to_contain_text(text)
    with console.expect_download() as download:
        console.get_by_role("link", name="Download with evidence").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        sums = dict(line.split()[::-1] for line in archive.read("SHA256SUMS").decode().splitlines())
        assert sums == {name: hashlib.sha256(archive.read(name)).hexdigest() for name in archive.namelist()[:-1]}
        assert sums["stopped_vehicle-original.mkv"] == digest
        assert "<img src=x" not in archive.read("report.html").decode()


def test_an_administrator_adds_a_user_a_key_and_a_webhook_and_sets_retention(console):
    console.on("dialog", lambda dialog: dialog.accept())
    with receiver() as (url, _):
        for path, opener, fields, shown in [
            ("users", "Add a user", {"username": "night", "password": PASSWORD, "camera_groups": "a, b\n c"}, "night"),
            ("keys", "Add a key", {"name": "Map"}, re.compile(r"vibes_\S{43}")),
            ("webhooks", "Add a webhook", {"name": "Pager", "url": url}, "whsec_"),
            ("retention", None, {"days": "7"}, None),
        ]:
            visit(console, f"/administration/{path}/")
            if opener:
                press(console, opener)
            for name, value in fields.items():
                console.fill(f"[name={name}]:visible", value)
            press(console, "Save")
            expect(console.locator("main" if shown else "#toasts")).to_contain_text(shown or "Saved")
    assert User.objects.get(username="night").camera_groups == ["a, b", "c"]
    assert (ApiKey.objects.get().role, Webhook.objects.get().lanes, Retention.current().days) == (
        "viewer",
        ["queue"],
        7,
    )


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_no_page_has_a_serious_fault_of_accessibility(evidenced, camera, clip, open_as, user, scheme):
    record_event(clip, make_event(Category.WRONG_WAY))
    with receiver() as (url, _):
        add_webhook(SYSTEM, name=MARKUP, url=url)
    page, found = open_as(user, color_scheme=scheme), []
    incident = f"/incidents/{evidenced.pk}/"
    paths = [
        "/", incident, f"{incident}report/", "/handover/", "/cameras/", "/cameras/add/", f"/cameras/{camera.pk}/",
        "/clips/", f"/clips/{clip.pk}/", "/history/", "/statistics/", "/status/",
        *(f"/administration/{name}/" for name in ("users", "keys", "webhooks", "retention", "audit")),
    ]  # fmt: skip
    for path in paths:
        # Without `preload`, axe fetches no stylesheet again.
        violations = Axe().run(visit(page, path), options={"resultTypes": ["violations"], "preload": False})
        found += [
            (path, fault["id"], fault["nodes"][0]["html"][:150], fault["nodes"][0]["failureSummary"][:250])
            for fault in violations.response["violations"]
            if fault["impact"] in ("serious", "critical")
        ]
    assert not found, "\n".join(map(str, found))


def test_times_and_the_dates_of_filters_are_in_the_users_zone(camera, open_as, user):
    Event.objects.filter(pk=report(camera).pk).update(alert_at="2026-06-01T23:30:00Z")
    page = visit(open_as(user, timezone_id="Asia/Tokyo", locale="en-GB"), "/history/?since=2026-06-02T08:00")
    expect(page.locator("td time")).to_have_text("2 Jun 2026, 08:30:00")
    page.get_by_label("From").fill("2026-06-02T09:00")
    press(page, "Apply")
    expect(page.get_by_text("No incident matches")).to_be_visible()
    assert "since=2026-06-02T09" in page.url


def test_the_chosen_theme_is_kept_and_signing_out_works(console):
    press(console, "Switch between dark and light")
    console.reload()
    expect(console.locator("body")).to_have_css("background-color", "rgb(15, 19, 24)")
    press(console, "Sign out")
    expect(console.get_by_role("heading")).to_have_text("Sign in")


def test_the_api_can_be_browsed_with_no_other_host(console):
    console.goto("/api/docs/")
    console.locator('[data-path="/api/v1/health/"]').click()
    console.get_by_role("button", name="Try it out").click()
    console.get_by_role("button", name="Execute").click()
    expect(console.locator(".live-responses-table")).to_contain_text("unwatched")
