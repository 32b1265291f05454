import shutil

import matplotlib
import pytest
from matplotlib.figure import Figure

from tests.support import require

matplotlib.use("agg")

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program, "chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *QUIET])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page reports an error, opens a dialog or asks for anything but itself."""
    context, faults = browser.new_context(offline=True, viewport={"width": 1360, "height": 860}), []
    page, opened = context.new_page(), set()
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url in opened or faults.append(request.url))

    def visit(path):
        opened.add(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield visit
    context.close()
    assert not faults
