"""From findings to what a board asks: how large is it, and can we rely on the model?"""

from collections.abc import Mapping, Sequence
from typing import Any

from app.review.dossier import NOT_TESTED, PARTLY_TESTED, Reliance, Test
from engine import Finding, wording
from engine.findings import Status, Use, worst


def amount_in(currency: str, finding: Finding, params: Mapping[str, Any]) -> float | None:
    """The size of the study's own amount. One in another currency cannot be ranked, so it is not known."""
    if finding.amount is None or wording.currency_sign(params["currency"]) != wording.currency_sign(currency):
        return None
    return abs(finding.amount)


def reliance(use: Use, tests: Sequence[Test]) -> Reliance:
    """The worst status among the findings that bear on this use. It is green only if nothing is outstanding."""
    bearing = [
        item
        for test in tests
        for item in test.items
        if item.finding.use in (use, "all")
        and (item.finding.status != "info" or not item.finding.tested)
        and not item.finding.for_comparison
    ]
    tested = [item for item in bearing if item.finding.tested]
    outstanding = len(tested) < len(bearing) or any(test.run is None for test in tests)

    def word(statuses: list[Status]) -> str:
        if not statuses:
            return NOT_TESTED
        return PARTLY_TESTED if outstanding and worst(statuses) == "green" else worst(statuses).capitalize()

    computed = word([item.finding.status for item in tested])
    judged = word([(item.override or item.finding).status for item in tested])
    return Reliance(use=use, word=computed, judged=judged if judged != computed else None)
