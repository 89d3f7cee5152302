"""Settings that the studies of a promise share."""

from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from engine import wording
from engine.ersatz.methods import METHODS
from engine.ersatz.own_methods import MethodParams, method_named
from engine.ersatz.references import FAMILIES, Reference
from engine.ersatz.words import promise

HIGHEST_CONFIDENCE = 1 - 1e-9
# Where a fitted curve is read to be drawn.
CURVE_LEVELS = (*(step / 20 for step in range(1, 20)), 0.96, 0.97, 0.98, 0.99, 0.995, 0.998, 0.999)


def alpha_of(level: float) -> float:
    """1 − level as it would be written, so that 99.5% promises 200 years and not 199.99999999999983."""
    return float(1 - Decimal(repr(level)))


def _within_reach(level: float) -> float:
    if level > HIGHEST_CONFIDENCE:
        raise ValueError("the rarest promise that can be tested is 1 in a billion")
    return level


Level = Annotated[float, Field(gt=0.5, lt=1), AfterValidator(_within_reach)]
Length = Annotated[int, Field(ge=3, le=10_000)]


def check_suited(names: Iterable[str], reference: Reference) -> None:
    unsuited = [name for name in names if reference.signed and method_named(name).positive]
    if unsuited:
        suited = [name for name, method in METHODS.items() if not method.positive]
        raise ValueError(
            f"{wording.listing(unsuited)} can fit only positive losses, and {FAMILIES[reference.family].adjective} "
            f"losses can be negative. Choose {wording.listing(suited, 'or')}, or another family"
        )


class PromiseParams(MethodParams):
    """What the words for a promise need."""

    if TYPE_CHECKING:
        confidence: float
        period: str
        methods: list[str]

    @property
    def alpha(self) -> float:
        """The promised chance of a breach."""
        return alpha_of(self.confidence)

    def levels(self, usual: Iterable[float]) -> dict[float, float]:
        """Each level to show, in order, with its alpha. The run's own confidence is always among them."""
        alphas = {level: alpha_of(level) for level in usual} | {round(self.confidence, 10): self.alpha}
        return dict(sorted(alphas.items()))

    @property
    def promise(self) -> str:
        """Such as "1-in-200"."""
        return promise(self.alpha)
