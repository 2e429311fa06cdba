"""Every option preserves the results of kernels with random loops, branches and overlaps."""

import random

import pytest
import triton

from jupyter_amdsched.options import COMPILER_OPTIONS

POINTERS = "PQR"
KINDS = ["load", "store", "update", "pick", "for", "while", "if"]
UNSUPPORTED = {"pick", "while"} if triton.__version__.startswith("3.6") else set()
"""Stock Triton 3.6 fails its own assertions on pointers that branches choose or `while` loops carry."""


def statements(rng, depth):
    """Each thread touches only its own elements, so any overlap at a whole number of blocks is free of races."""
    place = lambda: f"{rng.choice([*POINTERS, 'picked'])} + {rng.randrange(3)} * B + r"  # noqa: E731
    lines = []
    for _ in range(rng.randint(2, 3)):
        kind = rng.choice([each for each in KINDS[: 4 if depth == 2 else None] if each not in UNSUPPORTED])
        inner = [f"    {line}" for line in statements(rng, depth + 1)] if kind in ("for", "while", "if") else []
        mark, at = rng.choice(["", "  # amdsched: guard"]), place()
        lines += {
            "load": [f"acc = acc * 3 + tl.load({at}) - tl.load({place()})"],
            "store": [f"tl.store({at}, acc + {rng.randrange(9)})"],
            "update": [f"tl.store({at}, tl.load({at}) + tl.load({place()}))"],
            "pick": ["if tl.sum(acc) % 2 == 0:", f"    picked = {rng.choice(POINTERS)}"],
            "for": [f"for i{depth} in range({rng.choice(['n', 'n - 1', '2'])}):{mark}", *inner],
            "while": [f"j{depth} = 0", f"while j{depth} < n:{mark}", *inner, f"    j{depth} += 1 + (tl.max(acc) & 1)"],
            "if": ["if tl.sum(acc) % 3 != 1:", *inner],
        }[kind]
    return lines


def random_cell(seed):
    rng = random.Random(seed)
    body = "\n    ".join(statements(rng, 0) + statements(rng, 0))
    starts = [rng.choice([0, 1, 4, 8]) for _ in POINTERS]
    return (
        "@triton.jit\ndef kernel(P, Q, R, Out, n, B: tl.constexpr):\n"
        f"    r = tl.arange(0, B)\n    acc = tl.load(P + r)\n    picked = Q\n    {body}\n    tl.store(Out + r, acc)\n"
        f"torch.manual_seed({seed})\n"
        "pool = torch.randint(99, (11, 256), device='cuda', dtype=torch.int32)\n"
        f"kernel[(1,)](*(pool[start : start + 3] for start in {starts}), torch.empty_like(pool[0]), 3, 256)"
    )


@pytest.mark.parametrize("seed", range(10))
def test_every_option_preserves_results(notebook, seed):
    rng = random.Random(seed)
    notebook.run(random_cell(seed), options="--waterfall grouped,uniform --disjoint off,on")
    for _ in range(4):
        options = {option.name: rng.choice(option.values) for option in COMPILER_OPTIONS}
        notebook.widget.add_variant(0, 0, options | ({"allocator": "sink"} if UNSUPPORTED else {}))
    (launch,) = notebook["report"].launches
    assert [(each.check, each.error, each.reason) for each in launch.variants] == [("match", None, None)] * len(
        launch.variants
    )
