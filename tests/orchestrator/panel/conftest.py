import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser):
    """Opens a panel on a laptop's screen, and fails on any script error or outside request."""
    trouble = []

    def open_page(panel):
        page = browser.new_page(viewport={"width": 1280, "height": 680})
        own = (panel.url.partition("#")[0], "blob:")
        page.on("pageerror", trouble.append)
        page.on("request", lambda r: r.url.startswith(own) or trouble.append(r.url))
        page.goto(panel.url)
        expect(page.locator("#state")).to_contain_text("running")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert trouble == []
