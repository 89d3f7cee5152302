"""The methods' own params, inputs and tables, for every study that runs them."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field

from engine.errors import InputError, Question
from engine.params import EXPERT, Control, Params
from engine.reserving.catalogue import TITLES, MethodName, find
from engine.reserving.method import Choices, Need
from engine.reserving.triangle import Triangle
from engine.study import TableSpec

FITTED_TO = {"reserve": "The reserve", "ultimate": "The ultimate, as in Meyers's study"}
CALENDARS = {"none": "None", "trend": "A steady trend", "free": "One for each period"}
COUNTS = (
    "counts of claims reported and finalised: columns named reported and finalised, or claim transactions with "
    "claim_id, report_date and close_date"
)
INPUTS: dict[Need, str] = {
    "premium": "a premium column, with an amount for each origin",
    "reported": COUNTS,
    "finalised": COUNTS,
    "claims": "claim transactions with claim_id, accident_date, report_date, payment_date, amount and close_date",
}
METHOD_TABLES = {
    "adaptive_path": TableSpec("The adaptive GLM's curve for each origin"),
    "open_claims": TableSpec("The reserve for each open claim", record_level=True),
    "lasso_cv": TableSpec("The lasso's held-out error at each penalty"),
    "lasso_terms": TableSpec("The terms that the lasso chose"),
    "lasso_inflation": TableSpec("The inflation implied by the lasso"),
    "neural_ratio": TableSpec("The neural network's fit over the chain ladder's", simulated=("ratio",)),
    "neural_reserves": TableSpec("Each network's reserve", simulated=("reserve",)),
}


class MethodParams(Params):
    lognormal_on: Annotated[Literal["reserve", "ultimate"] | None, Control(labels=FITTED_TO)] = Field(
        None,
        title="Fit the range to",
        description="If blank: the reserve, or on incurred amounts the ultimate, since IBNR may be negative.",
    )
    loss_ratio: float | None = Field(
        None,
        gt=0,
        le=10,
        title="Expected loss ratio",
        description="Ultimate claims over premium, such as 0.75, for Bornhuetter-Ferguson.",
    )
    inflation: Annotated[float | None, EXPERT] = Field(
        None,
        gt=-1,
        le=1,
        title="Future inflation",
        description="The rate each period, such as 0.04, for methods that model it. If blank, the trend continues.",
    )
    power: Annotated[float, EXPERT] = Field(
        2.0, ge=1, le=2, title="Tweedie power", description="The GLM's variance: 1 is Poisson and 2 is gamma."
    )
    calendar: Annotated[Literal["none", "trend", "free"], Control(expert=True, labels=CALENDARS)] = Field(
        "none", title="Calendar effects in the GLM", description="A steady trend needs premium."
    )
    penalty: Annotated[float | None, EXPERT] = Field(
        None, gt=0, le=1e6, title="Lasso penalty", description="If blank, it is chosen by cross-validation."
    )
    level_drift: Annotated[float, EXPERT] = Field(
        0.2,
        ge=1e-6,
        le=100,
        title="Drift in level",
        description="How far the adaptive GLM's level may move from one origin to the next, on a log scale.",
    )
    drift: Annotated[float, EXPERT] = Field(
        0.05,
        ge=1e-6,
        le=100,
        title="Drift in shape",
        description="How far the adaptive GLM's curve may change shape from one origin to the next.",
    )
    epochs: Annotated[int, EXPERT] = Field(
        1000, ge=0, le=20_000, title="Training epochs", description="For the neural network; 0 is the chain ladder."
    )

    def fits_ultimate(self, basis: str) -> bool:
        return self.lognormal_on == "ultimate" if self.lognormal_on else basis == "incurred"

    def choices(self, **others: Any) -> Choices:
        own = MethodParams.model_fields.keys() - Params.model_fields.keys() - {"lognormal_on"}
        return Choices(**{name: getattr(self, name) for name in own} | others)


def check_needs(names: Iterable[MethodName], triangle: Triangle, choices: Choices) -> None:
    """Refuse a method that was asked for without its input."""
    questions = []
    for name in names:
        needs = set(find(name).needs)
        if name == "glm" and choices.calendar == "trend":
            needs.add("premium")
        if name == "separation" and triangle.reported is None:
            needs.add("premium")
        absent = [INPUTS[need] for need in sorted(needs - {"loss_ratio"}) if getattr(triangle, need) is None]
        if absent:
            raise InputError(
                f"The {name} method needs {' and '.join(dict.fromkeys(absent))}. Add what the data lack, "
                "or choose another method."
            )
        if "loss_ratio" in needs and choices.loss_ratio is None:
            text = f"What loss ratio should {TITLES[name]} expect? Give 75% as 0.75."
            questions.append(Question(text=text, param=("loss_ratio",), kind="number"))
    if questions:
        raise InputError("An expected loss ratio is needed.", questions)
