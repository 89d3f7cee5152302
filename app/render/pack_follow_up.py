"""What follows from the findings: decisions, questions, changes, judgements and gaps."""

from collections.abc import Iterator

from app.render.blocks import Block, bullets, heading, page_break, stack, status, table, text
from app.review import summary
from app.review.dossier import Dossier
from app.review.manifest import Manifest
from app.review.remarks import REGISTER
from engine import wording


def sections(manifest: Manifest, said: summary.Summary) -> Iterator[Block | None]:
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
    yield None if said.loosened else text(summary.NONE_LOOSER)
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
