"""Findings and charts, as every page shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dash import dcc, html

from app.dashboard import parts
from app.render import screen
from engine import Finding, Result, wording
from engine.charts import Chart
from engine.findings import SEVERITY, USES, lead


@dataclass(frozen=True)
class Origin:
    """Where a result came from: a stored run, a run with `params` changed, or a study and its params."""

    name: str
    run: str | None = None
    study: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)

    def table_button(self, table: str, label: str = "Table") -> html.Button:
        wanted = {"run": self.run, "study": self.study, "params": self.params, "table": table}
        return html.Button(label, className="link", **parts.sends("table-wanted", wanted))


def amount(finding: Finding, result_params: Mapping[str, Any]) -> str | None:
    return None if finding.amount is None else wording.money(abs(finding.amount), result_params["currency"], 2)


def judged(finding: Finding) -> list[Any]:
    rule = finding.rule
    return [
        html.P([html.Strong(f"{wording.sentence_case(rule.measure).rstrip('.')}. "), rule.text]) if rule else None,
        parts.muted("These pass marks are our own, not a regulator's.") if rule and rule.marks else None,
    ]


def finding_row(finding: Finding, params: Mapping[str, Any], *, is_open: bool) -> html.Details:
    tags = [
        USES[finding.use] if finding.use != "all" else None,
        "For comparison" if finding.for_comparison else None,
        "Open to simulation noise" if finding.open_to_noise else None,
        amount(finding, params) if finding.is_weakness or finding.status == "info" else None,
    ]
    summary = [
        parts.status(finding),
        html.Span([finding.headline, *(html.Span(tag, className="tag") for tag in tags if tag)], className="headline"),
    ]
    noise = parts.muted(finding.noise_warning) if finding.noise_warning else None
    body = html.Div([html.P(parts.glossed(finding.detail)), *judged(finding), noise], className="stack")
    return html.Details([html.Summary(summary), body], open=is_open, className="finding")


def findings_card(result: Result) -> html.Section:
    """What needs attention comes first; with many findings, the rest are folded away."""
    first = lead(result.findings)
    ranked = sorted(
        result.findings,
        key=lambda f: (
            f is not first,
            f.for_comparison,
            not f.is_weakness,
            not (f.is_weakness or f.amount),
            -SEVERITY[f.status],
        ),
    )
    shown = max(3, sum(f.status in ("amber", "red") and not f.for_comparison for f in ranked))
    rows = [finding_row(finding, result.params, is_open=at == 0) for at, finding in enumerate(ranked)]
    rest = parts.fold(wording.count(len(rows) - shown, "more finding"), *rows[shown:]) if rows[shown:] else None
    return parts.card("Findings", *rows[:shown], rest, className="findings")


def chart_parts(chart: Chart, findings: Sequence[Finding], origin: Origin) -> tuple[Any, ...]:
    """A chart card's head, figure, plot style and foot, so that a what-if can replace them in place."""
    finding = next((finding for finding in findings if finding.id == chart.finding), None)
    # A status beside a title that speaks of something else would mislead.
    graded = finding and finding.status != "info" and finding.chart == chart.id
    head = [html.H2(chart.title), parts.status(finding) if finding and graded else None, parts.muted(chart.subtitle)]
    stored = origin.run and not origin.params
    foot = [
        parts.fold("How to read it", html.P(parts.glossed(chart.summary)), *(judged(finding) if finding else ())),
        origin.table_button(chart.table),
        html.A("Save picture", href=f"/api/runs/{origin.run}/charts/{chart.id}.svg") if stored else None,
        html.A(origin.name, href=f"/runs/{origin.run}", className="source")
        if stored
        else html.Span(origin.name, className="source"),
    ]
    figure = screen.figure(chart)
    return head, figure, {"height": figure["layout"]["height"]}, foot


def chart_card(
    chart: Chart, findings: Sequence[Finding], origin: Origin, slot: str | None = None, *, clickable: bool = False
) -> html.Section:
    head, figure, style, foot = chart_parts(chart, findings, origin)

    def named(part: str) -> dict[str, Any]:
        if part == "plot" and clickable and chart.toggles:
            return {"id": {"toggles": chart.toggles, "chart": chart.id}}
        return {"id": f"{slot}-{part}"} if slot else {}

    plot = dcc.Graph(figure=figure, config=screen.CONFIG, style=style, responsive=True, **named("plot"))  # type: ignore[arg-type]
    return html.Section(
        [
            html.Div(head, className="chart-head", **named("head")),
            html.Div(plot, role="img", **parts.aria(label="Chart. “How to read it”, below, describes it in words.")),
            html.Div(foot, className="chart-foot", **named("foot")),
        ],
        className="card chart",
    )
