"""The pack's first page."""

from collections.abc import Iterator, Sequence

from app.render.blocks import Block, bullets, columns, heading, link, stack, table, text
from app.render.lettering import shortened
from app.render.pack_findings import item_status, judged_status
from app.review import summary
from app.review.dossier import Item, Test
from app.review.manifest import Manifest
from engine import wording
from engine.findings import USES

ON_FIRST_PAGE, LONGEST_LINE = 4, 220


def first_page(manifest: Manifest, said: summary.Summary) -> Iterator[Block | None]:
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
        words = {part.use: judged_status(part.word, part.judged) for part in model.reliance}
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


def _weaknesses(manifest: Manifest, pairs: Sequence[tuple[Test, Item]]) -> Block | None:
    review, today = manifest.review, manifest.made_at.date()
    rows = (
        [
            item_status(item),
            stack(
                text(item.finding.headline, "strong"),
                link(shortened(review.place(test), 120) + summary.related(test), to=f"findings-{test.result_id}"),
            ),
            stack(text(review.money(item.amount), "strong"), text("Estimated", "muted") if item.estimate else None),
            stack(shortened(item.response.words, LONGEST_LINE), text(summary.response_note(item, today), "muted"))
            if item.response
            else "None yet",
        ]
        for test, item in pairs
    )
    return table(["Status", "Finding", "Effect", "Response"], [1.25, 4.7, 1.3, 3.1], rows)


def _few(lines: Sequence[str]) -> list[str]:
    lines = [shortened(line, LONGEST_LINE) for line in lines]
    rest = len(lines) - ON_FIRST_PAGE
    return [*lines[:ON_FIRST_PAGE], f"And {wording.spelt(rest)} more, inside."] if rest > 1 else list(lines)
