import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import PATIENCE_S, program


@pytest.fixture(scope="module")
def chromium():
    path = program("chromium")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, which Django takes for a reason to refuse queries.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def faults():
    """What went wrong in the browser. A test that causes a fault on purpose takes it out."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def new_page(chromium, faults):
    """Opens a page with cookies of its own. An error in its console or a request to another host fails the test."""
    pages = []

    def open_page(**options):
        pages.append(page := chromium.new_page(**options))
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: line.type == "error" and faults.append(f"{line.text} {line.location['url']}"))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        return page

    yield open_page
    for page in pages:
        page.context.close()


@pytest.fixture
def page(new_page):
    return new_page()
