"""The console in Chromium, with events written by the test in place of a worker."""

import pytest
from playwright.sync_api import expect

from cameras.models import Clip
from events import clips
from events.models import Finding
from events.services import changing, record_event
from inference.records import Category
from tests.support.events import make_event
from tests.support.processes import PASSWORD

MARKUP = '<img src=x onerror="alert(1)"> & {{ 7 }}'


@pytest.fixture
def console(site, page):
    page.goto(site)
    page.get_by_label("Username").fill("operator")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#connection")).to_have_text("Live")
    return page


def test_events_arrive_gravest_first_show_markup_as_text_and_leave_with_their_clip(clip, console):
    Clip.objects.update(name=MARKUP)
    record_event(clip, make_event())
    record_event(clip, make_event(Category.CONGESTION, incident=2))
    record_event(clip, make_event(Category.WRONG_WAY, incident=3))
    expect(console.locator(".card h2")).to_have_text(["Wrong way", "Stopped vehicle", "Congestion"])
    with changing(Finding.objects.get(category="wrong_way").pk) as finding:
        finding.verdict, finding.vlm_category, finding.vlm_description = "confirmed", "wrong_way", MARKUP
    expect(console.locator(".card .text > p").first).to_have_text(MARKUP)
    expect(console.locator(".card .source").first).to_have_text(MARKUP)
    clips.remove_clip(clip)
    expect(console.locator(".card")).to_have_count(0)


def test_a_lost_connection_is_shown_and_what_happened_meanwhile_arrives(clip, console):
    links, cut = [], []
    console.route_web_socket(
        "**/ws/events/*", lambda link: link.close() if cut else links.append((link, link.connect_to_server()))
    )
    console.reload()
    expect(console.locator("#connection")).to_have_text("Live")
    cut.append(True)
    for end in links[0]:
        end.close()
    expect(console.locator("#offline")).to_be_visible()
    record_event(clip, make_event())
    cut.clear()
    expect(console.locator(".card h2")).to_have_text(["Stopped vehicle"])
    expect(console.locator("#offline")).to_be_hidden()


def test_a_file_over_the_limit_is_refused_before_it_is_sent(console, settings):
    settings.MAX_UPLOAD_BYTES = 10**6
    console.get_by_role("link", name="Upload a clip").click()
    console.wait_for_load_state()
    console.set_input_files("[type=file]", {"name": "big.mp4", "mimeType": "video/mp4", "buffer": bytes(10**6 + 1)})
    expect(console.locator("#uploads")).to_contain_text("Not uploaded. The file is over the limit of 1 MB")
    assert not Clip.objects.exists()


def test_the_chosen_theme_is_kept_and_signing_out_works(console):
    console.get_by_role("button", name="Switch between dark and light").click()
    console.reload()
    expect(console.locator("body")).to_have_css("background-color", "rgb(15, 19, 24)")
    console.get_by_role("button", name="Sign out").click()
    expect(console.get_by_role("heading")).to_have_text("Sign in")


def test_the_api_can_be_browsed_with_no_other_host(page, site, signed_in):
    page.context.add_cookies(
        [{"name": "vibes_session", "value": signed_in.cookies["vibes_session"].value, "url": site}]
    )
    page.goto(f"{site}/api/docs/")
    page.locator('[data-path="/api/v1/health/"]').click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("unwatched")
