import os
import re

from playwright.sync_api import expect
from support.cells import ADD, case


def shoot(widget, name):
    """With AMDSCHED_SCREENSHOTS set to a folder, keep a picture for a person to look at."""
    if folder := os.environ.get("AMDSCHED_SCREENSHOTS"):
        widget.screenshot(path=f"{folder}/{name}.png")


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
    shoot(widget, "diff")
    widget.get_by_label("Stage").select_option("llir")
    expect(widget.locator(".amd-right .amd-changed").first).to_contain_text("sched.barrier")
    widget.get_by_label("Stage").select_option("ttgir")
    expect(widget.locator(".amd-summary")).to_have_text("No difference at this stage")

    widget.get_by_label("direction").select_option("bottomup")
    widget.get_by_label("waterfall", exact=True).select_option("uniform")
    expect(rows).to_have_count(4)
    expect(widget.locator("tr[aria-selected=true]")).to_contain_text("guard=dot direction=bottomup waterfall=uniform")
    expect(rows.last).to_contain_text("same code as guard=dot direction=bottomup")

    widget.get_by_role("tab", name="Registers").click()
    expect(widget.locator(".js-plotly-plot .bars .point")).to_have_count(5)
    shoot(widget, "registers")
    widget.get_by_role("tab", name="Timing").click()
    expect(widget.locator(".xtitle").first).to_contain_text("estimated")
    expect(widget.locator(".js-plotly-plot")).to_have_count(6)
    shoot(widget, "timing")
    widget.get_by_role("button", name="Spills").click()
    expect(rows.last).to_contain_text("stock")
    rows.last.click()
    expect(rows).to_have_count(3)
    widget.get_by_role("tab", name="Findings").click()
    expect(widget.get_by_role("tabpanel")).to_contain_text("7 VGPRs spill")
    shoot(widget, "findings")
    widget.get_by_role("button", name="Try waves_per_eu=1").click()
    expect(widget.locator("tr[aria-selected=true]")).to_contain_text("waves_per_eu=1")
    expect(widget.locator(".amd-magic")).to_have_text("%%amdsched --set waves_per_eu=1")
    widget.get_by_role("tab", name="Ship").click()
    expect(widget.get_by_role("tabpanel")).to_contain_text("attention[grid](..., waves_per_eu=1)")

    jupyter.run(page, 2)
    expect(page.locator(".jp-OutputArea-output").last).to_contain_text("variants: 5")


def test_a_saved_page_works_without_a_kernel_and_keeps_text_as_text(notebook, page, tmp_path):
    cell = """
        @triton.jit
        def tagged(X, TAG: tl.constexpr):
            tl.store(X, 1.0)
        add[(4,)](x, y, out, 1000, B=256)
        tagged[(1,)](x, "")
    """
    tag = "</script><img/src=x/onerror=alert(1)>"
    notebook.run(ADD, cell, options=f"--set 'TAG={tag}'").save(tmp_path / "a report.html")
    page.goto((tmp_path / "a report.html").as_uri())
    page.get_by_label("Launch").select_option(index=1)
    page.get_by_role("button", name="+1 with the same code").click()
    page.get_by_role("tab", name="Timing").click()
    expect(page.locator("tbody tr").last).to_contain_text(tag)
    expect(page.locator(".ytick").filter(has_text=tag).first).to_be_visible()
    expect(page.locator("img")).to_have_count(0)
    expect(page.get_by_label("guard")).to_have_count(0)


def test_source_charts_and_findings_lead_to_the_code(notebook, page, tmp_path):
    notebook.run(case("attention"), options="--guard dot").save(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    marked = page.locator(".amd-right .amd-marked")
    page.locator(".amd-source").get_by_text("p = tl.exp2").click()
    for stage, expected in {"ttir": "math.exp2", "ttgir": "math.exp2", "llir": "float", "amdgcn": "v_"}.items():
        page.get_by_label("Stage").select_option(stage)
        expect(marked.filter(has_text=expected).first).to_be_in_viewport()
    page.get_by_label("Hot loop only").check()
    expect(page.locator(".amd-mix")).to_contain_text("Loop at line 19:matrix 64")
    page.get_by_label("Search the listings").fill("v_mfma")
    expect(marked.first).to_have_attribute("title", re.compile("matrix cores. Estimated 32 cycles"))

    page.get_by_role("tab", name="Registers").click()
    plot = page.locator(".nsewdrag").first
    plot.hover(force=True)
    expect(page.locator(".hoverlayer .legend")).to_be_visible()
    plot.click(force=True)
    expect(page.locator(".amd-source .amd-marked")).to_be_visible()
    page.get_by_role("button", name="stock", exact=True).click()
    page.get_by_role("tab", name="Findings").click()
    page.get_by_text("7 VGPRs spill").click()
    expect(page.locator(".amd-source .amd-marked")).to_contain_text("score = tl.dot")
    expect(marked.first).to_be_visible()
