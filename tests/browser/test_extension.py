import json
import re
from pathlib import Path

import nbformat
import pytest
from nbformat.sign import NotebookNotary
from playwright.sync_api import expect
from support.cells import case
from support.jupyter import PANEL

pytestmark = pytest.mark.parametrize("jupyter", ["lab", "notebook"], indirect=True)
CELLS = ("%load_ext jupyter_amdsched", f"%%amdsched --guard off\n{case('attention')}")


def test_a_report_marks_its_cell_and_outlives_its_kernel(jupyter, page, shoot):
    path = jupyter.open(page, *CELLS)
    jupyter.run(page, 0)
    jupyter.run(page, 1)
    widget, marks = page.locator(".amdsched"), page.locator(".amd-mark")
    spilling = marks.filter(has_text="⚠")
    expect(spilling).to_have_attribute("title", re.compile("7 VGPRs spill"))
    shoot(page.locator(".jp-Cell.jp-mod-active .jp-InputArea"), "gutter")
    expect(widget.get_by_label("guard")).to_be_visible()
    widget.get_by_role("tab", name="Findings").click()
    widget.get_by_text("7 VGPRs spill").click()
    expect(widget.locator(".amd-source .amd-marked")).to_contain_text("score = tl.dot")
    widget.get_by_label("guard").select_option("dot")
    expect(widget.locator("tbody tr")).to_have_count(2)
    expect(widget.locator(".amd-summary")).to_contain_text("lines removed")
    expect(spilling).to_have_count(0)

    count = marks.count()
    edit = f"(text) => {{ const m = {PANEL}.content.widgets[1].model.sharedModel; const at = m.source.indexOf(text);"
    page.evaluate(edit + "m.updateSource(at, at, ' ') }", "tl.exp2(score")
    expect(marks).to_have_count(count - 1)

    jupyter.save_and_restart(page)
    jupyter.visit(page, path.name)
    expect(widget.locator("tbody tr")).to_have_count(2)
    expect(widget.get_by_label("guard")).to_have_count(0)
    expect(marks).to_have_count(count - 1)
    widget.get_by_role("tab", name="Registers").click()
    expect(widget.locator(".js-plotly-plot")).to_have_count(2)
    expect(page.get_by_text("model not found").filter(visible=True)).to_have_count(0)
    assert "widgets" not in json.loads(path.read_text())["metadata"]


def test_every_tab_fits_800_pixels_in_both_themes(jupyter, page, shoot):
    jupyter.open(page, CELLS[0], CELLS[1].replace("--guard off", "--guard dot --direction default,bottomup"))
    jupyter.run(page, 0)
    jupyter.run(page, 1)
    widget = page.locator(".amdsched")
    expect(widget.get_by_label("guard")).to_be_visible()
    widget.evaluate("(element) => { element.style.width = '800px' }")
    widget.get_by_role("button", name="stock", exact=True).press("Enter")
    expect(widget.locator("tr[aria-selected=true]")).to_contain_text("stock")
    for theme in ("Light", "Dark"):
        jupyter.command(page, "apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        for tab in ("Registers", "Timing", "Findings", "Ship", "Diff"):
            widget.get_by_role("tab", name=tab).click()
            expect(widget.get_by_text("Loading the chart")).to_have_count(0)
            for part in (widget, widget.locator(".amd-table")):
                assert part.evaluate("(element) => element.scrollWidth <= element.clientWidth")
            shoot(widget, f"{jupyter.app}-{theme}-{tab}")


def test_listings_are_highlighted_as_files(jupyter, page):
    files = {"k.amdgcn": "\ts_waitcnt vmcnt(0)", "k.ttgir": "  %0 = tt.load %x", "k.ll": "  %1 = fadd float %a, %b"}
    for (name, text), word in zip(files.items(), ("s_waitcnt", "tt.load", "fadd"), strict=True):
        (jupyter.folder / name).write_text(text)
        jupyter.visit(page, name)
        expect(page.locator(".jp-FileEditor .cm-line span").get_by_text(word, exact=True)).to_be_visible()


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_notebook_of_payload_version_1_opens(jupyter, page, is_trusted):
    notebook = nbformat.read(Path(__file__).parents[1] / "saved/notebook-1.ipynb", 4)
    notebook.metadata.title = name = f"trusted-{is_trusted}.ipynb"
    if is_trusted:
        NotebookNotary(data_dir=str(jupyter.folder.parent)).sign(notebook)
    nbformat.write(notebook, jupyter.folder / name)
    jupyter.visit(page, name)
    expect(page.locator("tbody tr").filter(has_text="waterfall=uniform")).to_contain_text("match")
    for tab in ("Registers", "Timing", "Findings", "Ship", "Diff") if is_trusted else ():
        page.get_by_role("tab", name=tab).click()
        expect(page.locator(".amdsched [role=tabpanel]")).not_to_be_empty()
    expect(page.locator(".amdsched")).to_have_count(int(is_trusted))
