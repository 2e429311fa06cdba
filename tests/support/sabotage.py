"""Breaks the variant with `--direction bottomup` on purpose, by editing its LLVM IR."""

from jupyter_amdsched.compiler.passes import PASSES


def sabotage(monkeypatch, edit):
    def apply(context, value):
        for block in context.module.kernel.blocks:
            block.lines = [edited for line in block.lines if (edited := edit(line))]

    monkeypatch.setitem(PASSES, "direction", apply)
    return "--direction bottomup"


def subtracting(line):
    return line.replace("= fadd", "= fsub")


def skipping_stores(line):
    return None if ".buffer.store" in line else line
