"""A report as HTML with no script, for nbconvert, GitHub and readers without JavaScript."""

from html import escape

from ..report import Launch, Report
from . import table


def render(report: Report) -> str:
    notes = [*report.notes, table.provenance(report)] if report.launches else [table.NO_LAUNCH]
    return f"<div>{''.join(map(_launch, report.launches))}<p><small>{escape(' '.join(notes))}</small></p></div>"


def _launch(launch: Launch) -> str:
    def line(tag: str, texts: list[str]) -> str:
        sides = ("right" if table.is_numeric(title) else "left" for title in table.TITLES)
        cells = (
            f'<{tag} style="text-align:{side}">{escape(text)}</{tag}>' for text, side in zip(texts, sides, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    rows = (line("td", [cell.text for cell in table.row(launch, number)]) for number in range(len(launch.variants)))
    details = "".join(f'<li style="white-space:pre-wrap">{escape(text)}</li>' for text in table.details(launch))
    return (
        f"<p><b>{escape(table.title(launch))}</b><br>{escape(table.headline(launch))}</p>"
        f"<table><thead>{line('th', list(table.TITLES))}</thead><tbody>{''.join(rows)}</tbody></table>"
        f"<ul>{details}</ul>"
    )
