import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.cells import ADD, case
from support.plain_triton import instructions

from jupyter_amdsched import scheduled
from jupyter_amdsched.errors import OptionError

BUSY = """
@triton.jit
def busy(Left, Right, Out, n, B: tl.constexpr):
    r = tl.arange(0, B)[:, None] * B + tl.arange(0, B)[None, :]
    for i in range(n):  # amdsched: guard
        x = tl.load(Left + r)
        if tl.sum(x) > 0:
            table = Left
        else:
            table = Right
        tl.store(Out + r, tl.dot(tl.load(table + r), tl.load(table + B * B + r), tl.load(Out + r)))

left, right, out = torch.randn(3, 2, 16, 16, device="cuda").unbind()
"""
CHANGES = [
    *({"guard": value} for value in ("dot", "all", "marked")),
    *({"waterfall": value} for value in ("grouped", "uniform")),
    {"direction": "bottomup"},
    {"strategy": "max-ilp", "direction": "bidirectional"},
    {"allocator": "reverse"},
    {"disjoint": "on"},
    {"queue_ptr": "sgpr"},
    {"code_object": "4"},
    {"guard": "dot", "strategy": "iterative-ilp", "disjoint": "on", "code_object": "6"},
]


def follow(notebook, recipe, arguments, grid=(1,)):
    names = {**notebook.shell.user_ns, "grid": grid}
    exec(recipe.replace("...", arguments), names)


@pytest.mark.parametrize("changes", CHANGES, ids=str)
def test_the_recipe_sends_the_notebooks_instructions_to_the_device(gpu, notebook, changes, monkeypatch):
    notebook.run(BUSY, "busy[(1,)](left, right, out, 2, 16)", options="--guard off --run off")
    notebook.widget.add_variant(0, 0, changes)
    variant = notebook["report"].launches[0].variants[1]
    follow(notebook, variant.recipe, "left, right, out, 2, 16")
    (received,) = gpu.received
    assert instructions(received.assembly) == instructions(variant.ir["amdgcn"])
    assert ("jupyter_amdsched" in variant.recipe) != ("llvm_fn_attrs" in variant.recipe)


def test_the_recipe_of_a_config_pins_it(gpu, notebook):
    launch = notebook.launch(
        case("matmul").partition("torch.testing")[0], "matmul(a, b)", options="--guard dot --run off"
    )
    grid = lambda meta: (1, 1)  # noqa: E731
    follow(notebook, launch.variants[3].recipe, "a, b, torch.empty_like(a), 300, 272, 528", grid)
    assert [instructions(each.assembly) for each in gpu.received] == [instructions(launch.variants[3].ir["amdgcn"])]
    assert len(notebook["matmul_kernel"].configs) == 3


def test_overlaps_are_checked_at_each_launch(gpu, notebook):
    notebook.shell.run_cell(ADD)
    add, x, y, out = scheduled(notebook["add"], disjoint="on"), notebook["x"], notebook["y"], notebook["out"]
    expected = x + y + y
    kernels = [
        add[(4,)](x, y, out, 1000, B=256),
        add[(4,)](out, Y=y, Out=out, n=1000, B=256),
        add[(4,)](y, x, x, 1000, B=256),
    ]
    assert [kernel.asm["ttir"].count("llvm.noalias") for kernel in kernels] == [3, 1, 1]
    assert out.equal(expected)


def test_it_composes_with_autotune_and_leaves_the_original_alone(gpu, notebook):
    cell = """
        from jupyter_amdsched import scheduled
        quick = lambda call, quantiles: triton.testing.do_bench(call, warmup=0, rep=0, quantiles=quantiles)
        configs = [triton.Config({"B": 64}), triton.Config({"B": 512})]
        tune = triton.autotune(configs, [], restore_value=["X"], do_bench=quick)
        original = tune(increment)
        for kernel in (tune(scheduled(queue_ptr="sgpr")(increment)), scheduled(original, queue_ptr="sgpr")):
            kernel[lambda meta: (triton.cdiv(1000, meta["B"]),)](out, 1000)
    """
    notebook.shell.run_cell(ADD + cell.replace("\n        ", "\n")).raise_error()
    assert (notebook["out"] == 2).all()
    assert all("queue_ptr 1" in each.assembly for each in gpu.received)
    assert (notebook["original"].cache, dict(notebook["increment"].device_caches)) == ({}, {})
    assert "queue_ptr 0" in notebook["increment"].warmup(notebook["out"], 1000, B=512, grid=(1,)).asm["amdgcn"]


def test_threads_get_their_own_options(gpu, notebook):
    notebook.shell.run_cell(ADD)
    kernels = [scheduled(notebook["increment"], code_object=version) for version in (4, 6)]

    def compile_one(n):
        return kernels[n % 2].warmup(notebook["out"], 1000, B=64 << n // 4, grid=(1,)).asm["amdgcn"]

    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(compile_one, range(8)))
    assert ["code_object_version 4" in each for each in results] == [True, False] * 4


def test_inside_a_cell_a_shipped_kernel_stands_beside_stock(notebook):
    cell = "from jupyter_amdsched import scheduled\nscheduled(increment, disjoint='on')[(4,)](out, 1000, B=256)"
    launch = notebook.launch(ADD, cell, options="")
    assert [(each.changes, each.check) for each in launch.variants] == [({}, "match"), ({"disjoint": "on"}, "match")]


def test_slips_are_refused_and_no_notebook_library_is_imported(notebook):
    notebook.shell.run_cell(ADD.partition("x, y =")[0])
    for options in ({"gaurd": "dot"}, {"guard": "dot,all"}):
        with pytest.raises(OptionError):
            scheduled(notebook["add"], **options)
    script = "import sys, jupyter_amdsched.ship; print({'IPython', 'ipywidgets', 'plotly'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
