"""The params that every study takes, and how a param describes its control in a form."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from engine import wording
from engine.errors import ParamError

if TYPE_CHECKING:
    from engine.charts import Panel
    from engine.rescaling import Side

DEFAULT_SEED = 1
UNITS = {1: "Units", 1000: "Thousands", 1_000_000: "Millions"}
Currency = Annotated[str, Field(pattern=r"^[A-Za-z]{3}$|^[£$€¥]$")]
Scale = Literal[1, 1000, 1_000_000]


@dataclass(frozen=True)
class Control:
    """How a param appears in a form, given in `Annotated`. The widget otherwise follows from its type."""

    expert: bool = False
    hidden: bool = False
    # A fact about one file, such as its extract date, which is asked again when a plan is given another.
    of_the_file: bool = False
    # Words for the values of a Literal.
    labels: Mapping[Any, str] = field(default_factory=dict)
    # "columns": one or several of the names that `Study.options` lists for this param.
    # "per_column": for each such name, one of `labels`, or of the options listed as PARAM.NAME, or else a number.
    # "grid": cells pasted from a spreadsheet, passed on as text.
    widget: Literal["columns", "per_column", "grid"] | None = None


EXPERT = Control(expert=True)


def control_of(field: FieldInfo) -> Control:
    return next((part for part in field.metadata if isinstance(part, Control)), Control())


class Params(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    currency: Currency | None = Field(
        None, title="Currency", description="A three-letter code such as GBP. Give the unit too, to price findings."
    )
    scale: Annotated[Scale | None, Control(labels=UNITS)] = Field(
        None, title="Unit of money", description="The unit of the amounts in the file and the settings."
    )
    seed: Annotated[int, EXPERT] = Field(
        DEFAULT_SEED, ge=0, lt=2**53, title="Random seed", description="The same seed gives the same numbers."
    )
    pass_marks: Annotated[dict[str, dict[str, float]], Control(hidden=True)] = Field(
        {}, title="Pass marks", description="Overrides, as {rule: {mark: value}}."
    )

    def software(self) -> dict[str, str]:
        """The name and version of any code from outside the engine that these params call on."""
        return {}

    def amount(self, value: float | None) -> float | None:
        """A figure in the run's unit as a finding's amount, so that runs rank on one scale."""
        return None if value is None or not (self.currency and self.scale) else float(value) * self.scale

    def money(self, value: float, digits: int = 3) -> str:
        """A figure in the run's unit, in words: "£18m", or "18" where the unit is not known."""
        if self.currency and self.scale:
            return wording.money(value * self.scale, self.currency, digits)
        return wording.about(value, digits)

    def told_apart(self, *amounts: float) -> list[str]:
        """Money to three figures, or to four where it takes that to tell the amounts apart."""
        rough, fine = ([self.money(amount, digits) for amount in amounts] for digits in (3, 4))
        return fine if len(set(fine)) > len(set(rough)) else rough

    def money_axes(self, panel: "Panel", *sides: "Side") -> "Panel":
        """A panel with these axes in the unit that suits their figures, which joins their titles: "Loss, £m"."""
        # Params are read where no chart is drawn, and charts bring numpy and polars.
        from engine.rescaling import reach, rescaled

        if not (self.currency and self.scale):
            return panel
        for side in sides:
            # An axis that barely reaches a unit would be nearly all decimals in it.
            unit, suffix = wording.money_unit(reach(panel, side) * self.scale / 2)
            title, sign = getattr(panel, side).title, wording.currency_sign(self.currency)
            panel = rescaled(panel, side, self.scale / unit, title and f"{title}, {sign}{suffix}".rstrip())
        return panel


PLAINER = {
    "missing": "this is needed",
    "float_parsing": "it must be a number",
    "int_parsing": "it must be a whole number",
    "string_pattern_mismatch": "it holds characters that are not allowed here",
}
Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], given: Mapping[str, Any]) -> Model:
    """Build `model`, or refuse in a sentence that names each bad key."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = []
        for problem in error.errors(include_url=False):
            key = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                known = f" The params are {', '.join(model.model_fields)}." if len(problem["loc"]) == 1 else ""
                problems.append(f"{key} is not a known param.{known}")
            else:
                reason = PLAINER.get(problem["type"]) or problem["msg"].removeprefix("Value error, ").rstrip(".")
                reason = "this is needed" if problem["input"] is None else reason.replace("Input should", "it must")
                problems.append(f"{key}: {reason}." if key else f"{reason}.")
        raise ParamError(" ".join(problems)) from None


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key at every depth."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merged(result[key], value) if both_nested else value
    return result


def nested(path: Sequence[str], value: Any) -> Any:
    """`("values", "sex"), v` as `{"values": {"sex": v}}`."""
    return {path[0]: nested(path[1:], value)} if path else value


def as_given(model: type[BaseModel], resolved: Mapping[str, Any]) -> dict[str, Any]:
    """A run's params without those that are defaults, some of which follow from others and would not suit a change."""
    given = {name: value for name, value in resolved.items() if name in model.model_fields}
    whole = validated(model, given)
    for name, value in list(given.items()):
        part = getattr(whole, name)
        if isinstance(part, BaseModel):
            given[name] = as_given(type(part), value)
        without = {key: kept for key, kept in given.items() if key != name}
        with suppress(ParamError):
            given = without if validated(model, without).model_dump() == whole.model_dump() else given
    return given
