"""The bridge between a report and the renderer in the browser. labextension/src/widget.ts is its other end."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from ..errors import AmdschedError
from ..report import Report
from . import payload, static_html


class ReportWidget(anywidget.AnyWidget):
    _esm = (payload.STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (payload.STATIC / "report.css").read_text(encoding="utf-8")

    report = traitlets.Instance(Report)
    launch = traitlets.Int(0).tag(sync=True)
    """The index of the selected launch."""
    variant = traitlets.Int(None, allow_none=True).tag(sync=True)
    """The index of the selected variant in that launch."""
    _payload = traitlets.Bytes().tag(sync=True)
    _is_live = traitlets.Bool().tag(sync=True)

    def __init__(self, report: Report, add_variant: Callable[..., Report] | None = None) -> None:
        super().__init__(report=report, _payload=payload.encode(report), _is_live=add_variant is not None)
        self._add_variant = add_variant
        self.on_msg(ReportWidget._on_request)

    def add_variant(self, launch: int, like: int, options: dict[str, Any]) -> None:
        """What the controls do: add the variant that differs from one of a launch's in these options, and select it."""
        if self._add_variant is None:
            raise AmdschedError("This report has no live cell behind it, so no variant can be added.")
        model = self.report.launches[launch].variants[like]
        report = self._add_variant(launch, like, **options)
        wanted = {**model.options, **model.config, **options}
        with self.hold_sync():
            self.report, self._payload, self.launch = report, payload.encode(report), launch
            variants = report.launches[launch].variants
            is_known = (n for n, each in enumerate(variants) if {**each.options, **each.config} == wanted)
            self.variant = next(is_known, len(variants) - 1)

    def close(self) -> None:
        self._add_variant = None
        super().close()
        if (layout := self._trait_values.get("layout")) is not None:
            layout.close()

    def _on_request(self, request: dict[str, Any], _: Any) -> None:
        answer, buffers = {"id": request["id"], "error": None}, []
        try:
            if request["type"] == "plotly":
                buffers = [(payload.STATIC / "plotly.js").read_bytes()]
            else:
                self.add_variant(request["launch"], request["like"], request["options"])
        except (Exception, KeyboardInterrupt) as error:
            answer["error"] = str(error) or type(error).__name__
        self.send(answer, buffers)

    def __repr__(self) -> str:
        return str(self.report)

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        return {**data, "text/plain": str(self.report), "text/html": static_html.render(self.report)}, metadata
