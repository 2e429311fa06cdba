"""Real JupyterLab, on loopback, in headless Chromium."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # Without a system Chromium, Playwright uses the one from `playwright install chromium`.
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 1500})
    errors = []
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    if folder := os.environ.get("AMDSCHED_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/last.png")
    page.close()
    assert not [error for error in errors if "blob:" in error or "file:" in error]


class Jupyter:
    def __init__(self, folder, url, token):
        self.folder, self.url, self.token = folder, url, token

    def open(self, page, *cells):
        name = f"{secrets.token_hex(4)}.ipynb"
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=metadata)
        nbformat.write(notebook, self.folder / name)
        page.goto(f"{self.url}lab/tree/{name}?token={self.token}&reset")
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'")

    def command(self, page, name, **arguments):
        page.evaluate("([name, args]) => void window.jupyterapp.commands.execute(name, args)", [name, arguments])

    def run(self, page, index):
        page.evaluate("(n) => { window.jupyterapp.shell.currentWidget.content.activeCellIndex = n }", index)
        self.command(page, "notebook:run-cell")
        expect(page.locator(".jp-Cell.jp-mod-active .jp-InputPrompt")).to_have_text(re.compile(r"\[\d+\]"))
        page.locator(".jp-Cell.jp-mod-active .jp-Cell-outputWrapper").evaluate("(output) => output.scrollIntoView()")


@pytest.fixture(scope="module")
def jupyter(tmp_path_factory):
    home, folder, token = tmp_path_factory.mktemp("jupyter"), tmp_path_factory.mktemp("notebooks"), secrets.token_hex()
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    settings = home / "lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"fetchNews": "false"}')
    environment = os.environ | dict.fromkeys(places, str(home)) | {"JUPYTER_TOKEN": token}
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=environment, stderr=log
        )
    try:
        while not (found := [path for path in home.glob("jpserver-*.json") if path.stat().st_size]):
            assert server.poll() is None, (home / "log").read_text()
            time.sleep(0.1)
        yield Jupyter(folder, json.loads(found[0].read_text())["url"], token)
    finally:
        server.terminate()
        server.wait()
