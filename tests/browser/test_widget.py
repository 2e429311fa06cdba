import pytest
from playwright.sync_api import expect
from support.cells import case

pytestmark = pytest.mark.parametrize("jupyter", ["bare"], indirect=True)


def test_each_control_adds_a_variant_and_each_tab_shows_it(jupyter, page):
    cell = f"%%amdsched --guard off -o report\n{case('attention')}"
    jupyter.open(page, "%load_ext jupyter_amdsched", cell, "print('variants:', len(report.launches[0].variants))")
    jupyter.run(page, 0)
    jupyter.run(page, 1)
    widget = page.locator(".amdsched")
    rows = widget.locator("tbody tr")
    expect(rows).to_have_count(1)

    widget.get_by_label("guard").select_option("dot")
    expect(rows).to_have_count(2)
    expect(widget.locator(".amd-headline")).to_contain_text("guard=dot: cuts spills from 7 to 0")
    expect(widget.locator(".amd-summary")).to_contain_text("lines removed")
    widget.get_by_label("Stage").select_option("llir")
    expect(widget.locator(".amd-right .amd-changed").first).to_contain_text("sched.barrier")
    widget.get_by_label("Stage").select_option("ttgir")
    expect(widget.locator(".amd-summary")).to_have_text("No difference at this stage")

    widget.get_by_label("direction").select_option("bottomup")
    expect(rows).to_have_count(3)
    expect(widget.get_by_role("status")).to_be_empty()
    widget.get_by_label("waterfall", exact=True).select_option("uniform")
    expect(rows).to_have_count(4)
    expect(widget.locator("tr[aria-selected=true]")).to_contain_text("guard=dot direction=bottomup waterfall=uniform")
    expect(rows.last).to_contain_text("same code as guard=dot direction=bottomup")

    widget.get_by_role("tab", name="Registers").click()
    expect(widget.locator(".js-plotly-plot .bars .point")).to_have_count(5)
    widget.get_by_role("tab", name="Timing").click()
    expect(widget.locator(".xtitle").first).to_contain_text("estimated")
    expect(widget.locator(".js-plotly-plot")).to_have_count(6)
    widget.get_by_role("button", name="Spills").click()
    expect(rows.last).to_contain_text("stock")
    rows.last.click()
    expect(rows).to_have_count(3)
    widget.get_by_role("tab", name="Findings").click()
    expect(widget.get_by_role("tabpanel")).to_contain_text("7 VGPRs spill")
    widget.get_by_role("button", name="Try waves_per_eu=1").click()
    expect(widget.locator("tr[aria-selected=true]")).to_contain_text("waves_per_eu=1")
    expect(widget.locator(".amd-magic")).to_have_text("%%amdsched --set waves_per_eu=1")
    widget.get_by_role("tab", name="Ship").click()
    expect(widget.get_by_role("tabpanel")).to_contain_text("attention[grid](..., waves_per_eu=1)")

    jupyter.run(page, 2)
    expect(page.locator(".jp-OutputArea-output").last).to_contain_text("variants: 5")


SLOW = """
@triton.jit
def loops(X, n):
    r = tl.arange(0, 64)
    for i in range(n):
        tl.store(X + r, tl.load(X + r) + i)
    for j in range(n):
        tl.store(X + r, tl.load(X + r) * j)
loops[(1,)](torch.zeros(64), 3)
"""
STALL = """
from jupyter_amdsched.compiler.passes import PASSES
import threading
go, real = threading.Event(), PASSES["direction"]
PASSES["direction"] = lambda *given: (go.wait(), real(*given))
"""


def test_a_change_runs_in_the_background_and_the_last_click_wins(jupyter, page):
    setup = "%load_ext jupyter_amdsched\nimport torch, triton, triton.language as tl"
    jupyter.open(page, setup, f"%%amdsched --guard off{SLOW}", STALL, "go.set()")
    for index in range(3):
        jupyter.run(page, index)
    widget = page.locator(".amdsched")
    status, selected = widget.get_by_role("status"), widget.locator("tr[aria-selected=true]")
    widget.get_by_label("direction").select_option("bottomup")
    expect(status).to_have_text("compiling loops…")
    widget.get_by_role("button", name="Cancel").click()
    expect(widget.get_by_label("direction")).to_have_value("default")

    widget.get_by_label("direction").select_option("bottomup")
    expect(status).to_have_text("compiling loops…")
    widget.get_by_label("Guard line 7").check()
    widget.get_by_label("direction").select_option("bidirectional")
    expect(status).to_have_text("compiling loops…")  # The kernel has the last click, and is still stalled.
    jupyter.run(page, 3)
    expect(selected).to_contain_text("guard=7 direction=bidirectional")
    expect(widget.locator("tbody tr")).to_have_count(2)
    expect(widget.get_by_label("Guard line 5")).not_to_be_checked()

    widget.get_by_label("arch", exact=True).select_option("gfx1100")
    expect(selected).to_contain_text("arch=gfx1100")
    for text, shown, expected in (
        ("num_warp=1", status, "Did you mean num_warps?"),
        ("num_warps=1", selected, "match"),
    ):
        widget.get_by_label("set", exact=True).fill(text)
        page.keyboard.press("Enter")
        expect(shown).to_contain_text(expected)
    magic = "%%amdsched --arch gfx942,gfx1100 --guard 7 --direction bidirectional --set num_warps=1"
    expect(widget.locator(".amd-magic")).to_have_text(magic)
