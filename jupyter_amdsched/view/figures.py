"""The charts, as plotly figures."""

import html
from typing import Any

import plotly.graph_objects as go

from ..isa.targets import TARGETS
from ..report import Launch

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
BLUE, SKY, ORANGE, VERMILION, GREEN, GREY = "#0072b2", "#56b4e9", "#e69f00", "#d55e00", "#009e73", "#8a8a8a"
_ROW_PIXELS = 26


def _figure(launch: Launch, traces: list[Any], axis: str, **layout: Any) -> go.Figure:
    rows = list(range(len(launch.variants)))
    labels = [html.escape(label, quote=False) for label in launch.labels]  # Plotly reads some HTML in its texts.
    return go.Figure(
        traces,
        {
            "template": {},
            "height": 110 + _ROW_PIXELS * len(rows),
            "margin": {"l": 10, "r": 20, "t": 34, "b": 44},
            "barmode": "stack",
            "legend": {"traceorder": "normal"},
            "showlegend": True,
            "xaxis": {"title": {"text": axis}, "rangemode": "tozero", "zeroline": False},
            "yaxis": {
                "tickvals": rows,
                "ticktext": labels,
                "range": [len(rows) - 0.5, -0.5],
                "automargin": True,
                "showgrid": False,
                "zeroline": False,
                "ticklabelstandoff": 8,
                "fixedrange": True,
            },
            **layout,
        },
    )


def _bars(name: str, values: dict[int, float], colour: Any, unit: str, **details: Any) -> go.Bar:
    return go.Bar(
        name=name,
        x=list(values.values()),
        y=list(values),
        orientation="h",
        width=0.7,
        marker={"color": colour},
        hovertemplate=f"%{{x:,}} {unit}<extra></extra>",
        **details,
    )


def registers(launch: Launch) -> go.Figure | None:
    known = {number: variant.resources for number, variant in enumerate(launch.variants) if variant.resources}
    if not known:
        return None
    traces = []
    for name, field, colour in (
        ("VGPRs", "vgprs", BLUE),
        ("AGPRs", "agprs", SKY),
        ("spilled", "vgpr_spills", VERMILION),
    ):
        if values := {number: count for number, each in known.items() if (count := getattr(each, field))}:
            traces.append(_bars(name, values, colour, name, texttemplate="%{x}", textposition="inside", textangle=0))
    target = TARGETS[launch.baseline.options["arch"]]
    most = max(each.vgprs + each.agprs + each.vgpr_spills for each in known.values())
    steps = {target.register_budget(waves): waves for waves in range(1, target.max_waves + 1)}
    near = sorted((budget for budget in steps if most / 2.2 < budget < most * 1.4), reverse=True)[:4]
    line = {"color": GREY, "width": 1, "dash": "dot"}
    return _figure(
        launch,
        traces,
        "vector registers per lane",
        shapes=[{"type": "line", "x0": at, "x1": at, "y0": 0, "y1": 1, "yref": "paper", "line": line} for at in near],
        annotations=[
            {
                "x": at,
                "y": 1,
                "yref": "paper",
                "yanchor": "bottom",
                "showarrow": False,
                "text": f"{steps[at]} wave{'s' * (steps[at] > 1)}",
            }
            for at in near
        ],
    )


def timing(launch: Launch) -> go.Figure | None:
    traces = []
    for source, colour in (("measured", GREEN), ("estimated", ORANGE)):
        times = {n: v.timing for n, v in enumerate(launch.variants) if v.timing and v.timing.source == source}
        if times:
            values = {number: round(each.microseconds, 2) for number, each in times.items()}
            colours = [colour if launch.variants[number].check == "match" else GREY for number in times]
            errors = {"array": [each.uncertainty for each in times.values()], "color": GREY, "thickness": 1.5}
            traces.append(_bars(source, values, colours, f"µs {source}", error_x=errors))
    if not traces:
        return None
    grey = "; grey: no match" if any(each.timing and each.check != "match" for each in launch.variants) else ""
    return _figure(launch, traces, f"µs, {' or '.join(trace.name for trace in traces)}{grey}")
