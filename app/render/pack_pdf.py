"""The pack's PDF: a one-page summary, then the evidence."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import typst
from matplotlib.ft2font import FT2Font

from app import resources
from app.render import pack_appendices, pack_findings
from app.render.blocks import Block, bullets, columns, heading, link, page_break, stack, status, table, text
from app.render.lettering import FONT_FILE, shortened
from app.render.pack_findings import item_status, judged_status
from app.render.trail import Trail
from app.review import summary
from app.review.dossier import Dossier, Item, Test
from app.review.manifest import Manifest
from app.review.remarks import REGISTER
from engine import wording
from engine.findings import USES

ON_FIRST_PAGE, LONGEST_LINE = 4, 220
FONTS = (FONT_FILE, Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf")
NO_LETTER = "□"


def pack_pdf(trail: Trail) -> bytes:
    manifest, review = trail.manifest, trail.manifest.review
    said = summary.summarise(review)
    body = [*pack_findings.sections(trail), *_follow_up(manifest, said)]
    body += pack_appendices.appendices(trail, mentioning=body)
    pack = {
        "title": shortened(" · ".join(filter(None, [review.firm, review.name])), 100),
        "standing": manifest.standing,
        "draft": manifest.signature is None,
        "date": manifest.made_at.timetuple()[:3],
        "summary": stack(*_summary(manifest, said)),
        "guide": stack(*pack_appendices.guide(manifest)),
        "body": [block for block in body if block],
    }
    folders: Any = [str(font.parent) for font in FONTS]
    template = (resources.folder("static") / "pack" / "pack.typ").read_bytes()
    return typst.compile(template, sys_inputs={"pack": _settable(pack)}, ignore_system_fonts=True, font_paths=folders)


def _settable(pack: dict[str, Any]) -> str:
    """The pack as JSON. A letter that no font has becomes a box, and every page says so."""
    used = set(json.dumps(pack, ensure_ascii=False))
    lacking = {ord(letter): NO_LETTER for letter in used if letter.isprintable() and ord(letter) not in _letters()}
    note = f"{NO_LETTER} stands for a letter that this PDF's fonts lack. The text is whole in Tailwise and in the zip."
    return json.dumps(pack | {"footnote": note if lacking else ""}, ensure_ascii=False).translate(lacking)


@cache
def _letters() -> set[int]:
    return {letter for font in FONTS for letter in FT2Font(str(font)).get_charmap()}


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
    return table(["Status", "Finding", "Effect", "Response"], [0, 4.7, 1.3, 2.7], rows)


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
    yield None if said.loosened else text("No pass mark is looser than the plan's, last time's or Tailwise's default.")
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
