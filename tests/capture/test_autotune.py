from support.cells import checks

SUM = """
@triton.heuristics({"EVEN": lambda args: args["n"] % args["B"] == 0})
@triton.jit
def total(X, Out, n, B: tl.constexpr, EVEN: tl.constexpr):
    tl.static_assert(B != 8)
    r = tl.program_id(0) * B + tl.arange(0, B)
    tl.atomic_add(Out, tl.sum(tl.load(X + r) if EVEN else tl.load(X + r, r < n, 0)))

x = torch.arange(192, device="cuda", dtype=torch.int32)
out = torch.full((1,), 1000, device="cuda", dtype=torch.int32)

def launch(configs, **details):
    global tuned
    tuned = triton.autotune(configs, ["n"], **details)(total)
    tuned[lambda meta: (triton.cdiv(192, meta["B"]),)](x, out, 192)
"""
TOTAL = sum(range(192))


def test_the_baseline_is_the_first_config_that_survives_pruning_and_fits(notebook):
    cell = """
        prune = {"early_config_prune": lambda configs, *_, **__: configs[1:]}
        launch([triton.Config({"B": b}) for b in (16, 8, 64, 128)], prune_configs_by=prune)
    """
    launch = notebook.launch(SUM, cell)
    assert [(each.config["B"], each.config["EVEN"]) for each in launch.variants] == [
        (64, True),
        (8, True),
        (128, False),
    ]
    assert checks(launch) == ["match", "not-run", "match"]
    assert "static_assert" in launch.variants[1].error
    assert notebook["out"].item() == 1000 + TOTAL


def test_an_unmeasured_choice_does_not_stay_in_the_tuner(notebook):
    notebook.run(SUM, "launch([triton.Config({'B': b}) for b in (64, 128)], cache_results=True)")
    assert notebook["tuned"].cache == {}
    assert notebook["tuned"].cache_results


def test_reset_to_zero_acts_as_in_triton(notebook):
    cell = """
        launch([triton.Config({"B": b}) for b in (64, 128)], reset_to_zero=["Out"])
        tuned[lambda meta: (triton.cdiv(192, meta["B"]),)](x, out, 192)
    """
    assert checks(notebook.launch(SUM, cell)) == ["match", "match"]
    assert notebook["out"].item() == 2 * TOTAL


def test_a_configs_hook_reaches_the_users_tensors_once_and_each_copy_once(notebook):
    cell = "launch([triton.Config({'B': b}, pre_hook=lambda args: args['Out'].add_(5)) for b in (64, 128)])"
    assert checks(notebook.launch(SUM, cell, options="--direction bottomup")) == ["match"] * 4
    assert notebook["out"].item() == 1005 + TOTAL
    notebook.widget.add_variant(0, 2, {"guard": "all"})
    assert checks(notebook["report"].launches[0]) == ["match"] * 5


def test_the_tuners_hooks_run_in_pairs_on_copies(notebook):
    cell = """
        calls = []
        def before(args, reset_only=False):
            calls.append("reset" if reset_only else "before")
            assert (args["Out"].data_ptr() == out.data_ptr()) == reset_only
        after = lambda args, exception: calls.append("after")
        launch([triton.Config({"B": b}) for b in (64, 128)], pre_hook=before, post_hook=after)
    """
    notebook.run(SUM, cell)
    assert notebook["calls"] == ["before", "after", "before", "after", "reset"]


def test_hooks_leave_the_users_tensors_alone_when_nothing_is_to_be_written(notebook):
    notebook.run(
        SUM, "launch([triton.Config({'B': b}) for b in (64, 128)], reset_to_zero=['Out'])", options="--run off"
    )
    assert notebook["out"].item() == 1000


def test_a_hook_may_set_the_block_shape_of_a_descriptor(notebook):
    cell = """
        from triton.tools.tensor_descriptor import TensorDescriptor

        def shape(args):
            args["desc"].block_shape = [args["B"]]

        @triton.autotune([triton.Config({"B": b}, pre_hook=shape) for b in (64, 128)], [])
        @triton.jit
        def double(desc, B: tl.constexpr):
            desc.store([tl.program_id(0) * B], desc.load([tl.program_id(0) * B]) * 2)

        x = torch.ones(256, device="cuda")
        double[lambda meta: (256 // meta["B"],)](TensorDescriptor.from_tensor(x, [1]))
    """
    assert checks(notebook.launch(cell)) == ["match", "match"]
    assert (notebook["x"] == 2).all()


def test_set_recomputes_heuristics_and_the_grid(notebook):
    cell = "total[lambda meta: (triton.cdiv(192, meta['B']),)](x, out, 192, 64)"
    launch = notebook.launch(SUM, cell, options="--set B=64,128 --set num_warps=4,2")
    configs = [(each.config["B"], each.config["EVEN"], each.config["num_warps"]) for each in launch.variants]
    assert configs == [(64, True, 4), (64, True, 2), (128, False, 4), (128, False, 2)]
    assert set(checks(launch)) == {"match"}
