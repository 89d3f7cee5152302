"""The choices on the what-if page: as an address, as sliders, and as the `ersatz` study's params."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import urlencode

import numpy as np

from app.shapes import Shape
from engine import wording
from engine.errors import ParamError
from engine.ersatz.exceedance.what_if import rivals, what_if_trials
from engine.ersatz.methods import default_methods
from engine.ersatz.own_methods import available_methods
from engine.ersatz.references import FAMILIES, Reference
from engine.ersatz.worlds import WORLDS
from engine.params import validated

# Each with a title and a reference, as plain values, since they travel with the page.
Worlds = dict[str, dict[str, Any]]
NAMED_WORLDS: Worlds = {name: asdict(world) for name, world in WORLDS.items()}
TAIL_STOPS, LONGEST_HISTORY = 10, 10_000
# A curve with no shape to move is the thin end of one that has.
FATTER_FAMILY = {False: "pareto", True: "student_t"}
THINNER_FAMILY = {"pareto": "exponential", "student_t": "normal"}


class Choices(Shape):
    family: str = "exponential"
    shape: float | None = None
    mean: float | None = None
    sd: float | None = None
    rho: float = 0
    future_scale: float = 1
    history: int = 10
    confidence: float = 0.995
    method: str | None = None
    currency: str | None = None
    scale: int | None = None
    period: str = "year"
    # The `loss-fit` run whose fitted curves take the place of the named worlds.
    run: str | None = None

    @property
    def reference(self) -> Reference:
        return validated(Reference, self.model_dump(include=set(Reference.model_fields)))

    @property
    def method_in_use(self) -> str:
        return self.method or default_methods(signed=self.reference.signed)[0]

    @property
    def address(self) -> str:
        return f"/what-if?{urlencode(self.model_dump(exclude_defaults=True))}".rstrip("?")

    def world_among(self, worlds: Worlds) -> str | None:
        """The world that these choices amount to, if any."""
        return next((name for name in worlds if self.in_world(worlds[name]).reference == self.reference), None)

    def params(self) -> dict[str, Any]:
        reference = self.reference
        if self.method_in_use not in self.methods():
            raise ParamError(f"There is no method {self.method_in_use!r} for this reference model.")
        params = self.model_dump(
            include={"history", "confidence", "currency", "scale", "period"}, exclude_none=True
        ) | {
            "reference": reference.model_dump(exclude_none=True),
            "methods": [self.method_in_use, *rivals(self.method_in_use, reference)],
        }
        return params | {"trials": what_if_trials(params)}

    def in_world(self, world: dict[str, Any]) -> "Choices":
        steady = {"rho": 0, "future_scale": 1, "shape": None, "sd": None}
        # A named world keeps the size of the losses, where that suits it.
        kept = self.changed("family", world["reference"]["family"]).model_dump()
        return validated(Choices, kept | steady | world["reference"] | {"method": self.method}).suited()

    def suited(self) -> "Choices":
        """With the usual method, if the one chosen cannot fit this reference."""
        return self if self.method in self.methods() else self.model_copy(update={"method": None})

    def changed(self, key: str, value: Any) -> "Choices":
        """These choices with one moved, and any that no longer fit it put right."""
        if key == "shape" and FAMILIES[self.family].default_shape is None and value is not None:
            return self.changed("family", FATTER_FAMILY[self.reference.signed]).changed(key, value)
        if key == "shape" and value is None:
            return self.changed("family", THINNER_FAMILY.get(self.family, self.family))
        changes = {key: value}
        if key == "family":
            signed = validated(Reference, changes).signed
            changes["shape"] = None
            if signed != self.reference.signed:
                changes |= {"mean": None, "sd": None}
        return validated(Choices, self.model_dump() | changes).suited()

    def methods(self) -> dict[str, str]:
        signed = self.reference.signed
        return {name: method.title for name, method in available_methods().items() if not (signed and method.positive)}


@dataclass(frozen=True)
class Slider:
    """A slider holds a position among its stops, so that they need not be evenly spaced."""

    label: str
    stops: Callable[[Choices], Sequence[Any]]
    words: Callable[[Any], str]

    def title(self, choices: Choices) -> str:
        length = "Observations" if choices.period == "observation" else f"{choices.period.capitalize()}s of data"
        return self.label.format(period=choices.period, length=length)

    def position(self, choices: Choices, value: float | None) -> int:
        if value is None:
            return 0
        return min((abs(stop - value), at) for at, stop in enumerate(self.stops(choices)) if stop is not None)[1]


def _lengths(choices: Choices) -> list[int]:
    longer = [150, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 5000, LONGEST_HISTORY] if choices.run else []
    return [*range(5, 30), *range(30, 101, 5), *longer]


def _shapes(choices: Choices) -> list[float | None]:
    """From the thinnest tail to the fattest, with the family's usual shape in the middle."""
    own = FAMILIES[choices.family]
    family = own if own.default_shape is not None else FAMILIES[FATTER_FAMILY[own.signed]]
    assert family.shape_range is not None
    assert family.default_shape is not None
    (thin, fat), usual = family.shape_range, family.default_shape
    spaced: Any = np.geomspace if min(thin, fat) > 0 else np.linspace
    stops = [
        wording.rounded(shape, 3)
        for shape in (*spaced(thin, usual, TAIL_STOPS + 1), *spaced(usual, fat, TAIL_STOPS + 1)[1:])
    ]
    return [stops[0] if family is own and choices.family not in THINNER_FAMILY else None, *stops[1:]]


SLIDERS = {
    "history": Slider("{length}", _lengths, "{:,}".format),
    "confidence": Slider(
        "The promise", lambda _: [0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999], lambda level: wording.one_in(1 - level)
    ),
    "shape": Slider(
        "How fat the tail is", _shapes, lambda shape: "Thin" if shape is None else f"Shape {wording.figure(shape)}"
    ),
    "rho": Slider(
        "Bad {period}s follow bad ones",
        lambda _: [step / 10 for step in range(10)],
        lambda rho: wording.percent(rho) if rho else "No",
    ),
    "future_scale": Slider(
        "Losses jump overnight",
        lambda _: [step / 10 for step in range(10, 31)],
        lambda scale: "No" if scale == 1 else f"{scale - 1:+.0%}",
    ),
}
