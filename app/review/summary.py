"""The board summary in words. The page and the PDF both show exactly this."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from app.review.comparison import DATA
from app.review.dossier import NOT_TESTED, Action, Comparison, Dossier, Item, Test
from engine import Finding, wording
from engine.charts import Chart
from engine.findings import SEVERITY, USES, worst
from engine.wording import count, spelt

LARGEST = 5
NAMED_GAPS, STALE_DAYS = 2, 366
AGREED = {"fix": "fix it", "capital": "hold extra capital", "restrict": "restrict its use", "accept": "accept it"}
NONE_LOOSER = "No pass mark is looser than the plan's, last time's or Tailwise's default."
ALL_RUN = "Every planned test has a result."
ALL_GREEN = (
    "Every model fails some test, so a review with no amber or red may have tested too little. "
    "Try less data, a fatter tail or another reference model before relying on it."
)


@dataclass(frozen=True)
class Summary:
    headline: str
    # Shown under an edited headline, so that editing cannot hide what was found.
    drafted: str | None
    caution: str | None
    largest: list[tuple[Test, Item]]
    loosened: list[str]
    changed: list[str]
    decisions: list[str]
    not_tested: list[str]


def summarise(review: Dossier) -> Summary:
    leads = review.leads
    weak = [(test, item) for test, item in leads if item.finding.is_weakness]
    drafted = _headline(review, [item for _, item in weak], len(leads))
    return Summary(
        headline=review.edited_headline or drafted,
        drafted=drafted if review.edited_headline not in (None, drafted) else None,
        caution=ALL_GREEN if leads and not weak else None,
        largest=weak[:LARGEST],
        loosened=[f"{review.place(test)}. {sentence}" for test in review.tests for sentence in test.loosened]
        + list(filter(None, [review.raised_limit])),
        changed=_changed(review),
        decisions=_decisions(review),
        not_tested=_not_tested(review),
    )


def response_note(item: Item, today: date) -> str:
    assert item.response
    return "Given for a milder result. " * item.outgrown + item.response.standing(today)


def related(test: Test) -> str:
    others = len(test.weaknesses) - 1
    return f" · and {count(others, 'related finding', words=True)}" if others > 0 else ""


def unchanged(review: Dossier) -> str:
    return f"No finding has moved since {review.last_year}." if review.last_year else "This is the first review."


def effect(review: Dossier, item: Item) -> str:
    if item.amount is None:
        return "Its effect in money is not known."
    side = "above" if item.material else "within"
    size = f"Effect: {review.money(item.amount)}, {side} the materiality limit of {review.limit}."
    return f"{size} Estimated by {item.estimate.by}: {item.estimate.basis}" if item.estimate else size


def evidence(finding: Finding, charts: Sequence[Chart]) -> list[Chart]:
    """A run's charts, with the one that shows this finding first."""
    return sorted(charts, key=lambda chart: chart.id != finding.chart)


def distinct_actions(review: Dossier) -> list[Action]:
    """One response often answers several findings of a test."""
    by_words = {(action.test_id, action.response.words): action for action in review.actions}
    return sorted(by_words.values(), key=lambda action: action.response.due)


def what_differed(causes: tuple[str, ...]) -> str:
    return f"What differed: {wording.listing(causes)}." if causes else "The data, settings and software were the same."


def _headline(review: Dossier, weak: list[Item], tests: int) -> str:
    material, unknown = sum(item.material for item in weak), sum(item.amount is None for item in weak)
    limit = f"our {review.limit} materiality limit"
    found = f"{count(len(weak), 'weakness was', 'weaknesses were', words=True)} found"
    if not tests:
        words = "no test has a result yet"
    elif not weak:
        words = f"no weakness was found in {count(tests, 'test', words=True)}, which may mean that we tested too little"
    elif material:
        words = f"{count(material, 'weakness exceeds', 'weaknesses exceed', words=True)} {limit}"
        if unknown:
            words += f", and {spelt(unknown)} more {'is' if unknown == 1 else 'are'} of unknown size"
    elif unknown == len(weak):
        words = f"{found}, and {'its' if unknown == 1 else 'their'} size is not yet known"
    elif unknown:
        words = f"{found}: {spelt(len(weak) - unknown)} within {limit}, and {spelt(unknown)} of unknown size"
    else:
        words = f"{found}, {'within' if len(weak) == 1 else 'each within'} {limit}"
    return wording.sentence_case(words)


def _changed(review: Dossier) -> list[str]:
    """Whatever has left the review or been softened comes first, since that is how a red could be hidden."""
    softened, moved, others = list(review.removals), [], []
    for test in review.tests:
        lead, place, yearly = test.lead, review.place(test), test.since_last_year
        if lead is None:
            continue
        now = worst(item.finding.status for item in test.weaknesses)
        rerun = test.since_last_run and _movement(review, lead, test.since_last_run)
        if test.worst_replaced and SEVERITY[test.worst_replaced] > SEVERITY[now]:
            softened.append(
                f"{place} was {test.worst_replaced} in an earlier run of this review. {_differed(test.since_last_run)}"
            )
        elif rerun:
            others.append(f"{place}, on its rerun: {rerun}")
        if yearly is None:
            others += [f"{place} has its first result."] * bool(review.last_year)
        elif movement := _movement(review, lead, yearly):
            moved.append(f"{place}: {movement}")
        if yearly and test.run and test.run.sources and DATA not in yearly.causes:
            softened.append(f"{place} was run on the same data as in {review.last_year}.")
    return [line.strip() for line in (*softened, *moved, *others)]


def _differed(compared: Comparison | None) -> str:
    return what_differed(compared.causes) if compared else ""


def _movement(review: Dossier, lead: Item, compared: Comparison) -> str | None:
    """The move that the board should hear of: the lead finding's change of status, or else another's, or its size."""
    own = [move for move in compared.moves if move.finding_id == lead.finding.id]
    for move in (*own, *compared.moves):
        if move.before != move.after:
            change = f"from {move.before.lower()} to {move.after.lower()}"
            if move not in own:
                size = "" if move.amount_before is None else f" of {review.money(move.amount_before)}"
                change = f"one finding{size} went {change} (“{move.headline.rstrip('.')}”)"
            return f"{change}. {_differed(compared)}"
    for move in own:
        before, after = (review.money(size).replace("Not", "not") for size in (move.amount_before, move.amount_after))
        if before != after:
            return f"still {move.after.lower()}, from {before} to {after}. {_differed(compared)}"
    return None


def _decisions(review: Dossier) -> list[str]:
    """What analysts have put to the board and, failing that, the response to each material weakness."""
    asked, leads = [], {test.id: (test, item) for test, item in review.leads}
    # A test that only repeats another's findings may still put a decision.
    others = [(test, test.lead) for test in review.tests if test.lead and test.id not in leads]
    for test, item in [*leads.values(), *others]:
        put = [other.response.decision for other in test.weaknesses if other.response and other.response.decision]
        if not put and test.id in leads and item.finding.is_weakness and item.material:
            response = None if item.outgrown else item.response
            put = [
                f"Agree to {AGREED[response.kind]}: “{response.reason}”" if response else "No response is proposed yet."
            ]
        size = "" if item.amount is None else f" ({review.money(item.amount)})"
        asked += [f"{review.model_of(test).name}{size}. {decision}" for decision in put]
    return list(dict.fromkeys(asked))


def _not_tested(review: Dossier) -> list[str]:
    gaps = []
    for model in review.models:
        tests = [test for test in review.tests if test.model_id == model.id]
        uses = [USES[use.use].lower() for use in model.reliance if use.word == NOT_TESTED]
        if not tests:
            gaps.append(f"{model.name}: no test is planned.")
        elif uses and all(test.run for test in tests):
            gaps.append(f"{model.name}: no finding bears on {wording.listing(uses, 'or')}.")
        gaps += [f"{review.place(test)}: planned, but it has no result." for test in tests if test.run is None]
        gaps += [
            f"{review.place(test)}: its latest run has no result, so an earlier one is shown."
            for test in tests
            if test.run and test.run.id != test.run_id
        ]
    for test in review.tests:
        extracted = test.run and test.run.params.get("extract_date")
        if extracted and (review.valuation_date - (day := date.fromisoformat(extracted))).days > STALE_DAYS:
            gaps.append(
                f"{review.place(test)}: its data ends on {wording.full_date(day)}, over a year before the valuation."
            )
    for entry in review.judgements:
        if entry.beyond_tests or entry.kind == "limitation":
            gaps.append(f"Beyond any test: {entry.beyond_tests}" if entry.beyond_tests else f"Limitation: {entry.what}")
    skipped = [(test, item.finding) for test in review.tests for item in test.items if not item.finding.tested]
    if len(skipped) <= NAMED_GAPS:
        gaps += [f"{review.place(test)}. {finding.headline}" for test, finding in skipped]
    else:
        counts = Counter(review.model_of(test).name for test, _ in skipped)
        each = wording.listing(f"{spelt(number)} for {model}" for model, number in counts.items())
        gaps.append(f"Some checks were not made: {each}. Each is listed with its test's findings.")
    return gaps
