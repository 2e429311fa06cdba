"""A report as the renderer takes it. labextension/src/payload.ts has the same shapes."""

import gzip
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..analysis.listings import LOOP_BEGINS, LOOP_ENDS, Line, readable, without_numbering
from ..isa.glossary import meaning
from ..isa.instruction import Instruction
from ..isa.targets import TARGETS
from ..locations import CELL
from ..options import ARCH, COMPILER_OPTIONS
from ..report import STAGES, Launch, Report, Variant
from ..timing.costs import cost_in_words
from . import figures, table

STATIC = Path(__file__).parent / "static"
PLOTLY = STATIC / "labextension" / "static" / "plotly.js"
VERSION = 1
"""Notebooks keep this payload in their outputs, so the renderer has to go on reading each version."""


@lru_cache(maxsize=128)
def _lines(stage: str, text: str) -> list[tuple[Line, str]]:
    lines = readable(stage, text)
    return list(zip(lines, without_numbering(stage, "\n".join(line.text for line in lines)).split("\n"), strict=True))


class _Encoder:
    """Each distinct line is sent once, with a key that is equal for lines that differ only in numbering."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._lines: dict[tuple[str, str], int] = {}
        self._listings: list[dict[str, list[int]]] = []
        self._places: dict[tuple[str | None, int | None], int] = {(None, None): 0}
        self._glossary: dict[str, dict[str, str]] = {}

    def place(self, file: str | None, line: int | None) -> int:
        """0 stands for none."""
        return self._places.setdefault((file, line), len(self._places))

    def listing(self, stage: str, text: str, arch: str) -> int:
        if text not in self._numbers:
            self._numbers[text], lines = len(self._listings), _lines(stage, text)
            self._listings.append(
                {
                    "lines": [self._lines.setdefault((line.text, key), len(self._lines)) for line, key in lines],
                    "places": [self.place(*line.origin) if line.origin else 0 for line, _ in lines],
                }
            )
            known = self._glossary.setdefault(arch, {})
            for line, _ in lines if stage == "amdgcn" else ():
                opcode, _, arguments = line.text.strip().partition(" ")
                if line.text.startswith(" ") and opcode not in known:
                    instruction = Instruction(opcode, arguments.partition(" ;")[0])
                    known[opcode] = f"{meaning(opcode)}. {cost_in_words(instruction, TARGETS[arch])}"
        return self._numbers[text]

    def marks(self, variant: Variant) -> list[dict[str, int]]:
        """For each line of the cell: the most vector registers live in its code, and its spill instructions."""
        if not (pressure := variant.pressure):
            return []
        found: dict[int, dict[str, int]] = {}
        instructions = (line for line, _ in _lines("amdgcn", variant.ir["amdgcn"]) if line.text.startswith(" "))
        for line, vgprs, agprs in zip(instructions, pressure.vgprs, pressure.agprs, strict=False):
            if line.origin and line.origin[0] == CELL:
                mark = found.setdefault(line.origin[1], {"place": self.place(*line.origin), "live": 0, "spills": 0})
                mark["live"] = max(mark["live"], vgprs + agprs)
                mark["spills"] += line.text.endswith(("Folded Spill", "Folded Reload"))
        return list(found.values())

    def variant(self, launch: Launch, number: int, charts: dict[str, Any]) -> dict[str, Any]:
        variant: Variant = launch.variants[number]
        return {
            "label": launch.labels[number],
            "twin": launch.identical_to[number],
            "cells": [cell._asdict() for cell in table.row(launch, number)],
            "options": dict(variant.options),
            "config": table.config_text(variant),
            "magic": table.magic_line(variant, launch),
            "remark": variant.error or variant.reason,
            "findings": [
                {
                    "kind": each.kind,
                    "text": table.finding_text(each),
                    "place": self.place(each.file, each.line),
                    "fixes": list(map(dict, each.fixes)),
                }
                for each in variant.findings
            ],
            "occupancy": table.occupancy_text(variant),
            "holders": [
                {"text": table.holder_text(each), "place": self.place(each.file, each.line)}
                for each in table.holders(variant)
            ],
            "loops": [
                {"place": self.place(each.file, each.line), "line": each.line, "mix": dict(each.mix)}
                for each in variant.loops
            ],
            "sourceLoops": [{"line": each.line, "isGuarded": each.is_guarded} for each in variant.source_loops],
            "marks": self.marks(variant),
            "hotLoop": table.hot_loop(variant),
            "ledger": table.ledger_rows(variant),
            "preloadCost": table.preload_cost(variant, launch),
            "recipe": variant.recipe,
            "figures": charts,
            "listings": {
                stage: self.listing(stage, text, variant.options["arch"]) for stage, text in variant.ir.items()
            },
        }

    def launch(self, launch: Launch) -> dict[str, Any]:
        return {
            "title": table.title(launch),
            "headline": table.headline(launch),
            "notes": launch.notes,
            "shortlist": launch.shortlist,
            "best": next((number for number, each in enumerate(launch.variants) if each is launch.best), None),
            "featured": table.featured(launch),
            "source": [{"place": self.place(each.file, each.line), "text": each.text} for each in launch.source],
            "figures": figures.of_launch(launch),
            "variants": [self.variant(launch, *each) for each in enumerate(figures.of_variants(launch))],
        }

    def tables(self) -> dict[str, Any]:
        keys: dict[str, int] = {}
        return {
            "lines": [text for text, _ in self._lines],
            "keys": [keys.setdefault(key, len(keys)) for _, key in self._lines],
            "listings": self._listings,
            "places": list(self._places),
            "glossary": self._glossary,
        }


def encode(report: Report) -> bytes:
    encoder = _Encoder()
    helps = {column.title: column.help for column in table.COLUMNS}
    document = {
        "launches": list(map(encoder.launch, report.launches)),
        "notes": table.notes(report),
        "columns": [
            {"title": title, "help": helps.get(title, ""), "numeric": table.is_numeric(title)} for title in table.TITLES
        ],
        "controls": [
            {"name": ARCH.name, "values": [name for name in ARCH.values if TARGETS[name].product], "help": "target"},
            *({"name": each.name, "values": each.values, "help": each.help} for each in COMPILER_OPTIONS),
        ],
        "stages": STAGES,
        "loopMarks": [LOOP_BEGINS, LOOP_ENDS],
        **encoder.tables(),
    }
    return gzip.compress(json.dumps(document, separators=(",", ":")).encode(), compresslevel=3, mtime=0)
