"""A report as the renderer takes it. labextension/src/payload.ts has the same shapes."""

import gzip
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..analysis.listings import readable, without_numbering
from ..options import COMPILER_OPTIONS
from ..report import STAGES, Launch, Report
from . import figures, table

STATIC = Path(__file__).parent / "static"


@lru_cache(maxsize=128)
def _lines(stage: str, text: str) -> tuple[list[tuple[str, str]], list[tuple[str, int] | None]]:
    texts, origins = zip(*readable(stage, text), strict=True)
    return list(zip(texts, without_numbering(stage, "\n".join(texts)).split("\n"), strict=True)), list(origins)


class _Listings:
    """Each distinct line is sent once, with a key that is equal for lines that differ only in numbering."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._lines: dict[tuple[str, str], int] = {}
        self._listings: list[list[int]] = []

    def add(self, stage: str, text: str) -> int:
        if text not in self._numbers:
            self._numbers[text] = len(self._listings)
            self._listings.append([self._lines.setdefault(line, len(self._lines)) for line in _lines(stage, text)[0]])
        return self._numbers[text]

    def encoded(self) -> dict[str, Any]:
        keys: dict[str, int] = {}
        return {
            "lines": [text for text, _ in self._lines],
            "keys": [keys.setdefault(key, len(keys)) for _, key in self._lines],
            "listings": self._listings,
        }


def _launch(launch: Launch, listings: _Listings) -> dict[str, Any]:
    charts = {"registers": figures.registers(launch), "timing": figures.timing(launch)}
    return {
        "title": table.title(launch),
        "headline": table.headline(launch),
        "notes": launch.notes,
        "best": next((number for number, each in enumerate(launch.variants) if each is launch.best), None),
        "featured": table.featured(launch),
        "figures": {name: figure and figure.to_plotly_json() for name, figure in charts.items()},
        "variants": [
            {
                "label": launch.labels[number],
                "cells": [cell._asdict() for cell in table.row(launch, number)],
                "options": dict(variant.options),
                "config": table.config_text(variant),
                "remark": variant.error or variant.reason,
                "findings": [{"kind": each.kind, "text": table.finding_text(each)} for each in variant.findings],
                "ledger": table.ledger_rows(variant),
                "preloadCost": table.preload_cost(variant, launch),
                "recipe": variant.recipe,
                "listings": {stage: listings.add(stage, text) for stage, text in variant.ir.items()},
            }
            for number, variant in enumerate(launch.variants)
        ],
    }


def encode(report: Report) -> bytes:
    listings = _Listings()
    helps = {column.title: column.help for column in table.COLUMNS}
    document = {
        "launches": [_launch(launch, listings) for launch in report.launches],
        "notes": [*report.notes, table.provenance(report)] if report.launches else [table.NO_LAUNCH],
        "columns": [
            {"title": title, "help": helps.get(title, ""), "numeric": table.is_numeric(title)} for title in table.TITLES
        ],
        "controls": [{"name": each.name, "values": each.values, "help": each.help} for each in COMPILER_OPTIONS],
        "stages": STAGES,
        **listings.encoded(),
    }
    return gzip.compress(json.dumps(document, separators=(",", ":")).encode(), compresslevel=3, mtime=0)
