"""From `vibes serve` to an incident in Chromium, with real workers and a real detector."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.processes import PASSWORD, serve
from tests.support.videos import write_video


@contextmanager
def served(page, *arguments, **options):
    """Leaves the console before the server stops, or its attempts to reconnect would count as errors."""
    with serve(*arguments, **options) as server:
        yield server
        page.close()


def create_administrator(page, server):
    page.goto(server.first_start_link)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Create and sign in").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Incidents")


def upload(page, server, *paths):
    page.goto(f"{server.url}/clips/")
    expect(page.locator("#connection")).to_have_text("Live")
    page.set_input_files("[type=file]", paths)


def expect_picture(card):
    expect(card.locator("img")).to_be_visible()
    expect(card.locator("img")).not_to_have_js_property("naturalWidth", 0)


def test_a_first_start_shows_the_demos_incidents_and_the_demo_goes_in_one_step(page, faults, tmp_path):
    with served(page, "--demo", folder=tmp_path) as server:
        create_administrator(page, server)
        expect(page.locator("#no-vlm")).to_contain_text("No VLM is connected")
        for category in ("stopped_vehicle", "wrong_way"):
            card = page.locator(f".card[data-category={category}]").first
            expect_picture(card)
            expect(card).to_contain_text("Synthetic")
        card.get_by_role("link").click()
        expect(page.get_by_alt_text("Comparison").first).to_be_visible()
        expect(page.locator("#player svg .window")).to_be_visible()

        page.get_by_role("link", name="Administration").click()
        expect(page.locator("#detector")).to_contain_text("Latest analysis")
        expect(page.locator("#workers .state")).to_have_text(["1", "1", "1"])

        page.get_by_role("link", name="Cameras").click()
        page.get_by_role("link", name="Demo expressway").click()
        page.get_by_role("button", name="Remove the demo").click()
        expect(page.get_by_text("No camera is set up")).to_be_visible()
        assert list((tmp_path / "data" / "media").rglob("*.*")) == []
        # The camera's page may have asked for news once more as it went.
        faults[:] = [fault for fault in faults if not ("404" in fault and "/cameras/" in fault)]
    assert "Traceback" not in server.output


def test_the_far_truck_of_a_real_clip_arrives_as_one_stopped_vehicle(page, tmp_path, shared, yolo_weights):
    with served(page, folder=tmp_path, VIBES_DETECTOR=yolo_weights) as server:
        create_administrator(page, server)
        upload(page, server, shared / "data" / "footage" / "hwy_sichuan_shoulder_stop_far.mp4")
        expect(page.locator(".summary .state:not(.busy)")).to_be_visible()
        assert page.locator(".summary .outcome").inner_text().split() == ["Analysed", "1", "incident"]
        expect(page.locator(".moment h3")).to_have_text(["Stopped vehicle"])
        expect_picture(page.locator(".moment"))


def test_each_bad_file_is_named_with_its_cause(page, tmp_path):
    write_video(tmp_path / "whole.mp4")
    files = {
        "empty.mp4": (b"", "empty.mp4: the file is empty."),
        "notes.mp4": (b"Shift notes\n" * 50, "notes.mp4: this is not a video"),
        "half.mp4": ((tmp_path / "whole.mp4").read_bytes()[:5000], "half.mp4: the file is cut short"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    with served(page, "--queues", "clips", "short", folder=tmp_path) as server:
        create_administrator(page, server)
        upload(page, server, *(tmp_path / name for name in files))
        expect(page.locator(".clips .state.bad")).to_have_text(["Not analysed"] * 3)
        listed = page.locator(".clips").inner_text()
        assert all(message in listed for _, message in files.values()), listed
        page.get_by_role("link", name="Incidents").click()
        expect(page.locator("#unjudged")).to_contain_text("3 clips could not be judged in full")
