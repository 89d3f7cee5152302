"""The pack's PDF: a one-page summary, then the evidence."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import typst

from app import resources
from app.render import pack_appendices
from app.render.blocks import Block, bullets, columns, heading, page_break, picture, stack, status, table, text
from app.render.scales import shortened
from app.render.svg import svg
from app.review import summary
from app.review.dossier import Dossier, Item, Test
from app.review.manifest import Manifest
from app.review.remarks import REGISTER
from engine import Result, wording
from engine.charts import Chart
from engine.findings import USES
from engine.result import status_word

ON_FIRST_PAGE, LONGEST_LINE = 4, 220
CHARTS_A_TEST = 2
# Narrower than on screen, so that its words stay legible in half a page.
CHART_WIDTH = 390


def pack_pdf(manifest: Manifest, results: Mapping[str, Result]) -> bytes:
    review, folder = manifest.review, resources.folder("static") / "pack"
    said = summary.summarise(review)
    body = [*_findings(manifest, results), *_follow_up(manifest, said)]
    body += pack_appendices.appendices(manifest, mentioning=body)
    pack = {
        "title": shortened(" · ".join(filter(None, [review.firm, review.name])), 140),
        "standing": manifest.standing,
        "draft": manifest.signature is None,
        "date": manifest.made_at.timetuple()[:3],
        "summary": stack(*_summary(manifest, said)),
        "guide": stack(*pack_appendices.guide(manifest)),
        "body": [block for block in body if block],
    }
    fonts: Any = [str(folder), str(Path(matplotlib.get_data_path()) / "fonts" / "ttf")]
    template = (folder / "pack.typ").read_bytes()
    return typst.compile(template, sys_inputs={"pack": json.dumps(pack)}, ignore_system_fonts=True, font_paths=fonts)


def _few(lines: Sequence[str]) -> list[str]:
    lines = [shortened(line, LONGEST_LINE) for line in lines]
    rest = len(lines) - ON_FIRST_PAGE
    return [*lines[:ON_FIRST_PAGE], f"And {wording.spelt(rest)} more, inside."] if rest > 1 else list(lines)


def _summary(manifest: Manifest, said: summary.Summary) -> Iterator[Block | None]:
    review = manifest.review
    yield text(
        f"Model validation at {wording.full_date(review.valuation_date)}. Materiality limit {review.limit}.", "muted"
    )
    yield text(said.headline, "headline")
    yield text(f"As drafted from the findings: {said.drafted}.", "muted") if said.drafted else None
    yield text(said.caution, "caution") if said.caution else None
    yield heading("Can we rely on each model, and for what?", 3)
    uses = [use for use in USES if any(part.use == use for model in review.models for part in model.reliance)]
    rows = []
    for model in review.models:
        words = {part.use: _status(part.word, part.judged) for part in model.reliance}
        rows.append([text(model.name, "strong"), *(words.get(use, text("–", "muted")) for use in uses)])
    yield table(["Model", *(USES[use] for use in uses)], [1.6, *[1] * len(uses)], rows)
    if said.largest:
        yield heading("The largest weaknesses", 3)
        yield _weaknesses(manifest, said.largest[:ON_FIRST_PAGE])
    for sentence in _few(said.loosened):
        yield text(f"Looser pass mark. {sentence}", "caution")
    yield heading("What we are asked to decide", 3)
    yield bullets(_few(said.decisions), "Nothing is put to the board.")
    changes = stack(heading("What changed", 3), bullets(_few(said.changed), summary.unchanged(review)))
    yield columns([changes, stack(heading("What was not tested", 3), bullets(_few(said.not_tested), summary.ALL_RUN))])


def _status(word: str, judged: str | None) -> Block:
    return stack(status(word), text(f"Judged {judged.lower()}", "muted") if judged else None)


def _item_status(item: Item) -> Block:
    return _status(status_word(item.finding), item.override.status if item.override else None)


def _weaknesses(manifest: Manifest, pairs: Sequence[tuple[Test, Item]]) -> Block | None:
    review, today = manifest.review, manifest.made_at.date()
    rows = (
        [
            _item_status(item),
            stack(
                text(item.finding.headline, "strong"),
                text(shortened(review.place(test), 120) + summary.related(test), "muted"),
            ),
            stack(text(review.money(item.amount), "strong"), text("Estimated", "muted") if item.estimate else None),
            stack(shortened(item.response.words, LONGEST_LINE), text(summary.response_note(item, today), "muted"))
            if item.response
            else "None yet",
        ]
        for test, item in pairs
    )
    return table(["Status", "Finding", "Effect", "Response"], [0, 3, 0, 2], rows)


def _findings(manifest: Manifest, results: Mapping[str, Result]) -> Iterator[Block | None]:
    review = manifest.review
    yield heading("What each test found")
    yield text("Largest weakness first." if review.leads else "No test has a result yet.", "muted")
    for test, lead in review.leads:
        assert test.run
        charts = summary.evidence(lead.finding, results[test.run.id].charts)[:CHARTS_A_TEST]
        opening = table(
            [], [0, 1], [[_item_status(lead), stack(text(lead.finding.headline, "strong"), *_remarks(manifest, lead))]]
        )
        yield stack(
            heading(review.place(test), 2), opening, columns(_chart(chart, test) for chart in charts), together=True
        )
        rest = [item for item in test.items if item is not lead and not item.finding.for_comparison]
        rest.sort(key=lambda item: not item.finding.is_weakness)
        yield table(
            ["Status", "Other findings of this test"],
            [0, 1],
            (
                [
                    _item_status(item),
                    stack(
                        item.finding.headline,
                        *(_remarks(manifest, item, lead) if item.finding.is_weakness or item.override else ()),
                    ),
                ]
                for item in rest
            ),
        )


def _remarks(manifest: Manifest, item: Item, lead: Item | None = None) -> Iterator[Block]:
    review, response = manifest.review, item.response
    if item.finding.detail:
        yield text(item.finding.detail, "muted")
    if item.finding.open_to_noise:
        yield text("Simulation noise alone could change this status.", "muted")
    if item.finding.is_weakness and (lead is None or item.amount is not None):
        yield text(summary.effect(review, item))
    if item.override:
        yield text(f"Judged {item.override.status} by {item.override.by}: {item.override.reason}")
    if item.finding.is_weakness:
        standing = response and f"{response.words} ({response.standing(manifest.made_at.date())})"
        repeats = response and lead and lead.response and response.words == lead.response.words
        yield text("Response: as above." if repeats else f"Response. {standing}" if response else "No response yet.")


def _chart(chart: Chart, test: Test) -> Block:
    source = text(f"{chart.summary} Source: run {test.result_id}, table {chart.table}.", "muted")
    return stack(
        text(chart.title, "strong"),
        text(chart.subtitle, "muted"),
        picture(svg(chart, CHART_WIDTH), chart.summary),
        source,
    )


def _follow_up(manifest: Manifest, said: summary.Summary) -> Iterator[Block | None]:
    review, today = manifest.review, manifest.made_at.date()
    tests = {test.id: test for test in review.tests}
    yield page_break()
    yield heading("Decisions and open actions")
    yield bullets(said.decisions, "Nothing is put to the board.")
    yield table(
        ["Test", "Open action", "Owner and date"],
        [1, 2.5, 1.3],
        (
            [review.place(tests[action.test_id]), action.response.words, action.response.standing(today)]
            for action in summary.distinct_actions(review)
        ),
    )
    yield heading("Questions on the record")
    rows = (
        [
            stack(
                text(asked.text, "strong"),
                text(f"{asked.asked_by}, {wording.full_date(asked.created_at)}, on: {asked.about}", "muted"),
            ),
            stack(asked.answer, text(f"{asked.answered_by}, {wording.full_date(asked.answered_at)}", "muted"))
            if asked.answered_at
            else "Not yet answered.",
        ]
        for asked in review.challenges
    )
    yield table(["Question", "Answer"], [1, 1], rows) or text("None has been put.", "muted")
    yield heading("What changed")
    yield from (text(f"Looser pass mark. {sentence}", "caution") for sentence in said.loosened)
    yield bullets(said.changed, summary.unchanged(review))
    yield _moves(review)
    yield heading("Expert judgements and limitations")
    rows = (
        [
            stack(text(entry.what, "strong"), text(f"{REGISTER[entry.kind]}: {entry.by}", "muted")),
            entry.why,
            entry.beyond_tests or "–",
        ]
        for entry in review.judgements
    )
    yield table(["What, and by whom", "Why", "What no test can reach"], [1, 1, 1], rows) or text(
        "None is recorded.", "muted"
    )
    yield heading("What was not tested")
    single = (
        f"{review.place(test)}: {item.finding.headline}"
        for test in review.tests
        for item in test.items
        if not item.finding.tested
    )
    yield bullets([*said.not_tested, *single], summary.ALL_RUN)


def _moves(review: Dossier) -> Block | None:
    rows = (
        [
            stack(move.headline, text(f"{review.place(test)}, {since}", "muted")),
            *(
                stack(status(word), review.money(size) if size is not None else None)
                for word, size in ((move.before, move.amount_before), (move.after, move.amount_after))
            ),
        ]
        for test in review.tests
        for since, compared in (
            (f"since {review.last_year}", test.since_last_year),
            ("on its rerun", test.since_last_run),
        )
        for move in (compared.moves if compared else ())
    )
    return table(["Finding that moved", "Before", "Now"], [1, 0, 0], rows)
