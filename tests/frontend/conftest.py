import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import PATIENCE_S, program


@pytest.fixture
def page(monkeypatch):
    """A page of Chromium. A script error, a breach of the security policy or a request to another host fails it."""
    chromium = program("chromium")
    # Playwright keeps an event loop in this thread, which Django takes for a reason to refuse queries.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    expect.set_options(timeout=PATIENCE_S * 1000)
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
    assert faults == []
