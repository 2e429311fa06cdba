"""The example cells, unchanged. Each ends in its own assertions."""

import pytest
from support.cells import CASES, case, checks, variant
from support.plain_triton import compile_plainly, instructions


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("*.py")))
def test_each_case_runs_and_every_variant_matches(notebook, name):
    report = notebook.run(case(name), options="")
    launchable = [each for launch in report.launches for each in launch.variants if not launch.baseline.error]
    assert len(launchable) > 1
    assert {(each.check, each.coverage, each.timing.source) for each in launchable} == {("match", 1, "estimated")}


def test_guard_removes_the_spills_of_attention(notebook):
    launch = notebook.launch(case("attention"), options="--guard dot")
    assert [each.resources.vgpr_spills for each in launch.variants] == [7, 0]
    assert checks(launch) == ["match", "match"]
    assert [finding.kind for finding in launch.baseline.findings] == ["spill"]


def test_uniform_removes_the_waterfall_loops_of_routed_sum(notebook):
    launch = notebook.launch(case("routed_sum"), options="--waterfall uniform")
    assert [each.resources.waterfall_loops for each in launch.variants] == [12, 0]
    assert checks(launch) == ["match", "match"]
    assert launch.speedup(variant(launch, waterfall="uniform")).ratio > 1
    assert {(finding.kind, finding.file, finding.line) for finding in launch.baseline.findings} == {
        ("waterfall", "<cell>", 18)
    }


def test_the_baseline_is_what_plain_triton_compiles(notebook):
    launch = notebook.launch(case("attention"))
    q = notebook["q"]
    plain = compile_plainly(
        notebook["attention"], q, q, q, q, 0.1, 256, 256 * 128, BM=128, BN=64, D=128, waves_per_eu=2
    )
    assert instructions(launch.baseline.ir["amdgcn"]) == instructions(plain.asm["amdgcn"])


def test_the_baseline_follows_tritons_specialisation_of_a_view(notebook):
    norm, _ = notebook.run(case("norm_and_count")).launches
    plain = compile_plainly(notebook["layer_norm"], notebook["x"], notebook["y"], 1000, 781, 1e-5, B=1024)
    assert instructions(norm.baseline.ir["amdgcn"]) == instructions(plain.asm["amdgcn"])


def test_autotune_configs_become_variants_with_true_occupancy(notebook):
    launch = notebook.launch(case("matmul"))
    assert [(each.config["BM"], each.config["num_warps"]) for each in launch.variants] == [(128, 4), (64, 4), (256, 8)]
    assert (launch.baseline.resources.lds_bytes, launch.baseline.resources.occupancy) == (65536, 1)
    assert "; Occupancy: 3" in launch.baseline.ir["amdgcn"]


def test_a_launch_that_overflows_lds_is_raised_and_reported(notebook):
    *_, overflowing = notebook.run(case("slow_matmuls")).launches
    assert "Required: 131072, Hardware limit: 65536" in notebook.output.stdout
    assert "131072" in overflowing.baseline.error
    assert overflowing.best is None
    assert overflowing.baseline.findings[0].kind == "lds-overflow"
