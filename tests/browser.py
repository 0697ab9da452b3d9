"""Chromium, pointed at a live site."""

import shutil

import pytest

from assay_site.models import Role, SignInLink, User
from tests.environment import eventually

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := find_chromium()):
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright's event loop makes Django take the test's thread for asynchronous code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def new_page(browser, live_server, background_jobs):
    """`new_page()` is a new visitor's tab. A script error or a blocked script fails the test."""
    contexts, errors = [], []

    def note_blocked(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def open_page(**options):
        contexts.append(browser.new_context(base_url=live_server.url, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.on("console", note_blocked)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    """An admin's tab."""
    user, _ = User.objects.get_or_create(username="admin", role=Role.ADMIN)
    page = new_page()
    sign_in(page, SignInLink.issue(user))
    return page


def sign_in(page, link):
    page.goto(link)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: "/sign-in/" not in url)


def intercept(page, pattern, handler, **options):
    """`page.route`, once it holds: a request sent straight after it may still go through."""
    page.route("**/is-intercepted", lambda route: route.fulfill(status=204))
    page.route(pattern, handler, **options)
    eventually(lambda: page.evaluate("fetch('/is-intercepted').then((r) => r.status === 204)"))


def accessibility_faults(page):
    """What axe-core finds serious or critical on the page."""
    from axe_playwright_python.sync_playwright import Axe

    return [
        (violation["id"], [node["target"] for node in violation["nodes"]][:5])
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
