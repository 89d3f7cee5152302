"""Everything in a review, as one value for the pages, the API and the pack.

Signed packs hold it, so only ever add fields with defaults.
"""

from collections.abc import Container, Hashable
from datetime import date, datetime
from typing import Any

from app.review.remarks import Challenge, Estimate, Judgement, Override, Response
from engine import Finding, wording
from engine.errors import Value
from engine.findings import SEVERITY, Status, Use, lead
from engine.result import Source

NOT_TESTED, PARTLY_TESTED, NOT_KNOWN = "Not tested", "Partly tested", "Not known"


class RunRecord(Value):
    id: str
    study: str
    params: dict[str, Any]
    sources: dict[str, Source]
    versions: dict[str, str]
    by: str
    at: datetime


class Item(Value):
    """A finding, with what the review adds to it. `amount` is a size, in whole units of the review's currency."""

    finding: Finding
    amount: float | None = None
    material: bool = False
    estimate: Estimate | None = None
    response: Response | None = None
    override: Override | None = None
    # Against last year: "New", "Unchanged", "Was green".
    since: str | None = None

    @property
    def outgrown(self) -> bool:
        """Whether its response was given for a milder result."""
        return self.response is not None and self.response.is_outgrown_by(self.finding, self.amount)

    @property
    def rank(self) -> tuple[int, float, int]:
        """Above the limit, then of unknown size, since it may be above too, then below."""
        return (
            0 if self.material else 1 if self.amount is None else 2,
            -(self.amount or 0),
            -SEVERITY[self.finding.status],
        )


class Move(Value):
    finding_id: str
    headline: str
    before: str
    after: str
    amount_before: float | None
    amount_after: float | None


class Comparison(Value):
    """A test's run against an earlier one: what differed between them, and the findings that moved."""

    run_id: str
    causes: tuple[str, ...]
    moves: tuple[Move, ...]


class Test(Value):
    id: str
    model_id: str
    lineage: str
    name: str
    study: str
    planned: bool
    # "not run", or the state of its latest run. `run` is the latest that finished.
    state: str
    run_id: str | None
    run: RunRecord | None = None
    items: tuple[Item, ...] = ()
    loosened: tuple[str, ...] = ()
    worst_replaced: Status | None = None
    since_last_year: Comparison | None = None
    since_last_run: Comparison | None = None

    @property
    def result_id(self) -> str:
        assert self.run
        return self.run.id

    @property
    def weaknesses(self) -> list[Item]:
        return [item for item in self.items if item.finding.is_weakness]

    @property
    def lead(self) -> Item | None:
        return self.lead_apart_from(())

    def fact(self, item: Item) -> Hashable:
        """Two studies of one file find the same faults in it."""
        assert self.run
        files = tuple(source.sha256 for source in self.run.sources.values())
        return (files[0] if files else self.run.id, item.finding.id, item.finding.headline)

    def lead_apart_from(self, told: Container[Hashable]) -> Item | None:
        """Findings of one test often share a cause, so the board hears one: the largest that it has not been `told`.

        Among those of much the same size, it is the one that the study puts first.
        """
        if weaknesses := [item for item in self.weaknesses if self.fact(item) not in told] or self.weaknesses:
            top = min(weaknesses, key=lambda item: item.rank)
            alike = [i for i in weaknesses if i.rank[0] == top.rank[0] and (i.amount or 0) >= 0.9 * (top.amount or 0)]
            return min(alike, key=lambda item: -SEVERITY[item.finding.status])
        first = lead([item.finding for item in self.items]) if self.items else None
        return next((item for item in self.items if item.finding is first), None)


class Reliance(Value):
    """Whether a model can be relied on for one use. `judged` is the word with overrides, where it differs."""

    use: Use
    word: str
    judged: str | None = None


class Model(Value):
    id: str
    name: str
    owner: str
    reliance: tuple[Reliance, ...]


class Action(Value):
    test_id: str
    finding_id: str
    response: Response


class Tried(Value):
    """Any run on the review's data, whether or not it was chosen."""

    id: str
    name: str
    study: str
    word: str
    headline: str
    by: str
    at: datetime
    standing: str
    # For one that is not in the review: how it differs from the review's own run of that study on that data.
    differs: tuple[str, ...] = ()


class Dossier(Value):
    id: str
    name: str
    firm: str | None
    valuation_date: date
    currency: str
    scale: int
    materiality: float
    edited_headline: str | None
    last_year: str | None
    models: tuple[Model, ...]
    tests: tuple[Test, ...]
    # In sentences: what was taken out of the plan, and any rise in the materiality limit.
    removals: tuple[str, ...]
    raised_limit: str | None
    actions: tuple[Action, ...]
    challenges: tuple[Challenge, ...]
    judgements: tuple[Judgement, ...]

    @property
    def limit(self) -> str:
        return wording.money(self.materiality * self.scale, self.currency)

    @property
    def weaknesses(self) -> list[tuple[Test, Item]]:
        return sorted(((test, item) for test in self.tests for item in test.weaknesses), key=lambda pair: pair[1].rank)

    @property
    def leads(self) -> list[tuple[Test, Item]]:
        """One finding for each test with a result: the weaknesses by rank, then the rest."""
        leads: list[tuple[Test, Item]] = []
        told: set[Hashable] = set()
        # A run that tests two models is still one result.
        for test in {test.run.id: test for test in self.tests if test.run}.values():
            if (item := test.lead_apart_from(told)) and test.fact(item) not in told:
                leads.append((test, item))
                told |= {test.fact(weakness) for weakness in test.weaknesses}
        return sorted(leads, key=lambda pair: (0, pair[1].rank) if pair[1].finding.is_weakness else (1, ()))

    def money(self, amount: float | None) -> str:
        """To two figures, or to more where that is needed to tell it from the limit."""
        if amount is None:
            return NOT_KNOWN
        near_limit = 0.9 < amount / (self.materiality * self.scale or 1) < 1.1
        return wording.money(amount, self.currency, 3 if near_limit else 2)

    def model_of(self, test: Test) -> Model:
        return next(model for model in self.models if model.id == test.model_id)

    def place(self, test: Test) -> str:
        model = self.model_of(test).name
        return model if model == test.name else f"{model} · {test.name}"
