"""The pack's section for each test: its findings and charts, each with the way to its figures."""

from collections.abc import Iterator

from app.render.blocks import Block, columns, heading, link, picture, stack, status, table, text
from app.render.svg import svg
from app.render.trail import Trail
from app.review import summary
from app.review.dossier import Item, Test
from app.review.manifest import Manifest
from engine import wording
from engine.charts import Chart
from engine.result import status_word

CHARTS_A_TEST = 2
# Narrower than on screen, so that its words stay legible in half a page.
CHART_WIDTH = 390


def sections(trail: Trail) -> Iterator[Block | None]:
    review = trail.manifest.review
    yield heading("What each test found")
    order = "Largest weakness first. Sheets are those of the workbook, tables.xlsx."
    yield text(order if review.leads else "No test has a result yet.", "muted")
    for test, lead in review.leads:
        run_id = test.result_id
        charts = summary.evidence(lead.finding, trail.results[run_id].charts)[:CHARTS_A_TEST]
        yield stack(
            heading(review.place(test), 2, anchor=f"findings-{run_id}"),
            link("Its data, settings, seed and software", to=f"provenance-{run_id}"),
            table([], [0, 1], [_finding(trail, test, lead)]),
            columns(_chart(chart, trail.sheet(run_id, chart.table)) for chart in charts),
            together=True,
        )
        rest = [item for item in test.items if item is not lead and not item.finding.for_comparison]
        rest.sort(key=lambda item: not item.finding.is_weakness)
        rows = (_finding(trail, test, item, lead) for item in rest)
        yield table(["Status", f"Other findings of {test.name}"], [0, 1], rows)


def judged_status(word: str, judged: str | None) -> Block:
    return stack(status(word), text(f"Judged {judged.lower()}", "muted") if judged else None)


def item_status(item: Item) -> Block:
    return judged_status(status_word(item.finding), item.override.status if item.override else None)


def _finding(trail: Trail, test: Test, item: Item, lead: Item | None = None) -> list[Block]:
    """A row for the test's first finding or, given that as `lead`, for another."""
    finding, source = item.finding, trail.source(test.result_id, item.finding)
    if lead and not (finding.is_weakness or item.override):
        return [item_status(item), text(finding.headline, aside=source)]
    detail = wording.sentences(finding.detail, finding.noise_warning, source)
    opening = text(finding.headline, "plain" if lead else "strong")
    return [item_status(item), stack(opening, detail and text(detail, "muted"), *_remarks(trail.manifest, item, lead))]


def _remarks(manifest: Manifest, item: Item, lead: Item | None) -> Iterator[str]:
    response = item.response
    if item.finding.is_weakness and (lead is None or item.amount is not None):
        yield summary.effect(manifest.review, item)
    if item.override:
        yield f"Judged {item.override.status} by {item.override.by}: {item.override.reason}"
    if not item.finding.is_weakness:
        return
    if response is None:
        yield "No response yet."
        return
    today = manifest.made_at.date()
    said = (response.words, response.standing(today))
    if lead and lead.response and said == (lead.response.words, lead.response.standing(today)):
        yield "Response: as for the first finding."
    else:
        yield "Response. {} ({})".format(*said)


def _chart(chart: Chart, sheet: str | None) -> Block:
    return stack(
        text(chart.title, "strong"),
        text(chart.subtitle, "muted"),
        picture(svg(chart, CHART_WIDTH), chart.summary),
        text(chart.summary + f" Sheet “{sheet}”." * bool(sheet), "muted"),
    )
