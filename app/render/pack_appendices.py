"""What a supervisor needs of the pack: the plan, everything tried, provenance, and the rules that it speaks to."""

from collections.abc import Iterator, Sequence
from typing import Any

from app.render.blocks import Block, heading, link, page_break, stack, status, table, text
from app.render.cells import cell_text, settings
from app.render.trail import Trail
from app.review import glossary
from app.review.dossier import Dossier, Test
from app.review.manifest import Manifest
from engine import wording
from engine.findings import USES

EVIDENCE_TOWARDS = (
    ("The summary", "Strengths, limits and key judgements, for the board", "PRA SS17/16, 6.2 to 6.3"),
    (
        "What each test found",
        "Data quality, results against experience, and sensitivity",
        "Directive 124; Regulation 242",
    ),
    ("Decisions and open actions", "How problems are escalated and settled", "Regulation 241(3)"),
    ("What changed", "Changes to the model, and their effect", "Regulation 246"),
    ("Expert judgements and limitations", "Assumptions and the reasons for them", "Regulation 244"),
    ("What was not tested", "Where the model does not work", "Directive 125; Regulation 245"),
    ("The plan and its pass marks", "Scope, methods and who did the work", "Regulation 241"),
    ("Provenance", "The sources of data, and enough to reproduce the work", "Regulation 244"),
)


def guide(manifest: Manifest) -> Iterator[Block | None]:
    yield heading("Sign-off", 3)
    if signature := manifest.signature:
        yield text(
            f"Prepared by {signature.prepared_by}. Signed by {signature.signed_by} on "
            f"{wording.full_date(manifest.made_at)}, "
            f"as version {signature.number}. A signed pack is never edited: a correction is a new version."
        )
    else:
        yield text("This is a draft. No second person has signed it, and it may change.", "caution")
    yield heading("How to read it", 3)
    yield text(
        "Every model fails some test, and some tests cannot be passed together. A red is for the board to weigh, in "
        "money, against the materiality limit. The pass marks are our own, not a regulator's."
    )
    yield table([], [0, 1], ([status(word), meaning] for word, meaning in glossary.STATUSES.items()))
    yield heading("How to follow a number", 3)
    yield text(
        "This PDF comes in a zip, with a workbook. Each weakness on the first page leads to its test's section. There "
        "each finding and chart names the sheet that holds its figures."
    )
    yield link("Each test's data, settings, seed and software, and how to replay it", to="provenance")
    yield link("What else was tried", to="tried")


def appendices(trail: Trail, mentioning: Sequence[Block | None]) -> Iterator[Block | None]:
    manifest, review = trail.manifest, trail.manifest.review
    yield page_break()
    yield heading("The plan and its pass marks")
    yield from _plan(review)
    yield heading("Every run on this review's data", anchor="tried")
    yield table(
        ["Outcome", "Run", "By", "Standing"],
        [0, 4, 1.3, 1.2],
        (
            [
                status(run.word),
                stack(text(run.name, "strong"), run.headline, text(run.id, "code")),
                stack(run.by, text(wording.full_date(run.at), "muted")),
                run.standing + f". It differs in {wording.listing(run.differs)}" * bool(run.differs),
            ]
            for run in manifest.tried
        ),
    ) or text("There is none.", "muted")
    yield heading("Provenance", anchor="provenance")
    yield text(
        "The zip holds each run's result, but not the data files: ask the firm for those named below, which an analyst "
        "can download from the Data page. With the files in a folder, under any names, this "
        "recomputes every run and checks this PDF and the workbook against the outcome:"
    )
    yield text("tailwise replay PACK.zip --data-dir FOLDER", "code")
    yield text("Without the files, open this pack in Tailwise, under Board packs, and replay it on the server.")
    tests = {test.result_id: test for test in review.tests if test.run}
    yield from (_provenance(review, tests[run_id], number) for run_id, number in trail.numbers.items())
    yield heading("Evidence towards the rules")
    yield text(
        "This pack is evidence towards the provisions below; whether they are met is for the firm to judge. "
        "Numbers are articles of Directive 2009/138/EC and Delegated Regulation (EU) 2015/35."
    )
    yield table(["Section", "Is evidence towards", "Provision"], [1.2, 2, 1.2], EVIDENCE_TOWARDS)
    yield heading("Glossary")
    used = {term for words in _words(mentioning) for _, term in glossary.marked(words)} | {"Fingerprint", "Replay"}
    yield table(
        [], [1, 4], ([text(term, "strong"), meaning] for term, (_, meaning) in glossary.TERMS.items() if term in used)
    )


def _words(blocks: Sequence[Any]) -> Iterator[str]:
    for block in filter(None, blocks):
        yield block.get("text", "")
        yield from _words(block.get("items", ()))


def _plan(review: Dossier) -> Iterator[Block | None]:
    yield table(
        ["Model", "Owner", "Used for", "Tests"],
        [1, 1, 1, 1.6],
        (
            [
                text(model.name, "strong"),
                model.owner,
                wording.sentence_case(wording.listing(USES[part.use].lower() for part in model.reliance)),
                stack(
                    *(
                        test.name + " (added after it was run)" * (not test.planned) + " (not tested)" * (not test.run)
                        for test in review.tests
                        if test.model_id == model.id
                    )
                ),
            ]
            for model in review.models
        ),
    )
    # Tests that share a rule and its marks share a row.
    rules: dict[tuple[str, str], dict[str, None]] = {}
    for test in review.tests:
        for rule in filter(None, (item.finding.rule for item in test.items)):
            rules.setdefault((wording.sentence_case(rule.measure), rule.text), {})[test.name] = None
    yield table(
        ["Measure", "Pass marks applied", "In"],
        [2, 3, 1],
        ([*rule, text(wording.listing(tests), "muted")] for rule, tests in rules.items()),
    )


def _provenance(review: Dossier, test: Test, number: int) -> Block:
    run = test.run
    assert run
    files: list[Sequence[Block | str]] = [
        (
            "File",
            stack(
                f"{source.name}, {wording.count(source.rows, 'row')}",
                text(f"SHA-256 {source.sha256}", "code"),
                text(" ".join(source.notes), "muted") if source.notes else None,
            ),
        )
        for source in run.sources.values()
    ]
    chosen = (
        text(f"{title}: {value}", aside=f"({name})")
        for name, (title, value) in settings(run.study, run.params).items()
        if name != "seed"
    )
    rows: list[Sequence[Block | str]] = [
        ["Run", f"{run.id}: the {run.study} study, by {run.by} on {wording.full_date(run.at)}."],
        ["Figures", f"The sheets whose names start with {number}, and runs/{run.id}.json."],
        *(files or [("File", "None: it needs no data.")]),
        ["Seed", cell_text(run.params.get("seed"))],
        ["Settings", stack(*chosen)],
        ["Software", cell_text(run.versions)],
    ]
    title = heading(review.place(test), 3, anchor=f"provenance-{run.id}")
    return stack(title, table([], [1, 8], rows), together=True)
