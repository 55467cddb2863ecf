"""Headless Chromium, and `graphfarm ui` as a user starts it."""

import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_PATIENCE = 60_000  # ms

expect.set_options(timeout=_PATIENCE)


@contextmanager
def open_browser():
    """While it is open, this thread runs an event loop, so it must not outlast a module."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the page is tested in Chromium, and there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)


@contextmanager
def open_page(browser, **options):
    """Also proves that no script fails, that nothing breaks the page's policy, and that no other host is asked."""
    with browser.new_context(viewport={"width": 1440, "height": 900}, **options) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(_PATIENCE)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        page.on("response", lambda response: response.status in (404, 500) and faults.append(response.url))
        yield page
        assert not faults


@contextmanager
def started(command, **options):
    """Gives the address that it prints. Ctrl-C must end it cleanly."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
    try:
        address = re.search(r"http://\S+", process.stdout.readline())
        assert address, process.stderr.read()
        yield address[0]
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
    finally:
        process.kill()
        process.wait()


def card(page, name):
    return page.locator(f'.card[data-node="{name}"]')


def label(page, producer, reader):
    return page.locator(f'.label[data-from="{producer}"][data-to="{reader}"]')


def selection(page):
    return page.locator('.card[aria-pressed="true"] b')


def kept_rows(page):
    expect(page.locator("#kept table")).to_be_visible()
    return page.locator("#kept tbody tr").evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")
