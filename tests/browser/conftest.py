import os

import pytest
from playwright.sync_api import expect
from support.jupyter import chromium, serving

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 1500})
    errors = []
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    if folder := os.environ.get("AMDSCHED_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/last.png")
    page.close()
    assert not [error for error in errors if any(each in error for each in ("blob:", "file:", "amdsched"))]


@pytest.fixture(scope="module")
def jupyter(request, tmp_path_factory):
    """JupyterLab with the extension, or what a test names: `notebook`, or `bare` for JupyterLab without it."""
    kind = getattr(request, "param", "lab")
    with serving(tmp_path_factory.mktemp("jupyter"), "notebook" if kind == "notebook" else "lab", kind != "bare") as it:
        yield it


@pytest.fixture
def shoot():
    """With AMDSCHED_SCREENSHOTS set to a folder, keep a picture for a person to look at."""
    folder = os.environ.get("AMDSCHED_SCREENSHOTS")
    return lambda element, name: folder and element.screenshot(path=f"{folder}/{name}.png")
