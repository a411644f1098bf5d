"""Real browsers, driven by Playwright. It drives a stock Firefox through WebDriver BiDi."""

import contextlib
import os
import shutil

import pytest

# Firefox doubles what the page's tests cost, so it runs only where it is named, as by `make test-firefox`.
PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ()}
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# Each tab would otherwise start processes of its own, which is most of what a short test costs.
ONE_PROCESS = {"fission.autostart": False, "dom.ipc.processCount": 1, "dom.ipc.processPrelaunch.enabled": False}
OPTIONS = {
    "chromium": {"args": FLAGS},
    "firefox": {"channel": "moz-firefox", "firefox_user_prefs": OFFLINE | ONE_PROCESS},
}


@contextlib.contextmanager
def open_browser(name="chromium"):
    variable = f"ARMBRIDGE_{name.upper()}"
    program = os.environ.get(variable) or next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if program is None:
        pytest.skip(f"{name} was not found; name its program in {variable}")
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=60_000)
    with (
        playwright.sync_playwright() as driver,
        getattr(driver, name).launch(executable_path=program, **OPTIONS[name]) as browser,
    ):
        yield browser


@contextlib.contextmanager
def open_tab(browser, url, size=(1400, 900)):
    with browser.new_context() as context, visit(context.new_page(), url, size) as tab:
        yield tab


@contextlib.contextmanager
def visit(tab, url, size=(1400, 900)):
    """Fails if a script raised, or if the markup in `runs.MARKUP` took effect."""
    errors = []
    tab.set_viewport_size({"width": size[0], "height": size[1]})
    tab.set_default_timeout(60_000)
    tab.on("pageerror", lambda error: errors.append(error))
    tab.goto(url)
    yield tab
    assert not errors, errors
    assert tab.evaluate("window.hacked") is None
    assert tab.locator("b, img[src=x]").count() == 0


def scrolls_sideways(tab):
    return tab.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
