"""Is capital set at each method's expected shortfall enough? The finding and its chart."""

import polars as pl

from engine import wording
from engine.axes import round_up
from engine.charts import Axis, Chart
from engine.ersatz.exceedance import words
from engine.ersatz.exceedance.bars import method_bars
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.exceedance.words import Row
from engine.ersatz.params import alpha_of
from engine.findings import NOISE_REACH, Finding, PassMark, Rule

# For exponential losses, these marks are about as strict as those for the promise.
SHORTFALL = Rule(
    id="shortfall",
    measure="The sum still needed on top of the fitted expected shortfall, as a share of the true one's margin over "
    "the average loss",
    template="Green if the sum still needed is at most {amber:.1%} of the true margin over the average loss, "
    "amber up to {red:.1%}, and red beyond.",
    marks=(PassMark(name="amber", value=0.05, looser="higher"), PassMark(name="red", value=0.15, looser="higher")),
)


def _worst(params: ExceedanceParams) -> str:
    """Such as "the worst 1% of years"."""
    return f"the worst {wording.percent(alpha_of(params.es_confidence or 0))} of {params.period}s"


def finding(params: ExceedanceParams, row: Row) -> Finding:
    rule, name, residual = SHORTFALL.under(params), row["method"], row["residual_es"]
    method = f"the {params.method(name).name_in_text} method"
    blank = Finding(
        id=f"shortfall_{name}",
        status="info",
        headline=f"{wording.sentence_case(method)} gives no finite average for {_worst(params)}, "
        "so it cannot set capital by expected shortfall.",
        rule=rule,
        use="capital",
        for_comparison=name != params.methods[0],
        chart="shortfall",
        table="shortfall",
    )
    margin = row["true_es"] - params.reference.future_mean
    if residual is None or not margin > 0:
        return blank
    status, error = rule.grade(residual / margin), row["residual_es_se"] or 0
    verdict = f"falls short by {params.money(residual)}, against a true figure of {params.money(row['true_es'])}"
    if status == "green":
        verdict = "is enough" if residual <= NOISE_REACH * error else "is very nearly enough"
    details = [
        f"That is its expected shortfall, with {words.world(params)}.",
        f"Its estimates average {params.money(row['es_mean'])}." if row["es_mean"] is not None else "",
        f"It could hold a fixed {params.money(-residual)} less." if residual < -NOISE_REACH * error else "",
    ]
    if status != "green" and row["es_multiplier"]:
        details.append(f"Its margin over the average loss would have to be {words.higher(row['es_multiplier'])}.")
    open_to_noise = rule.open_to_noise(residual / margin, error / margin)
    details += [f"Simulation noise is within {params.money(NOISE_REACH * error, 1)}.", words.UNSETTLED * open_to_noise]
    return blank.model_copy(
        update={
            "status": status,
            "headline": f"Capital set by {method} to cover the average loss in {_worst(params)} {verdict}.",
            "detail": " ".join(filter(None, details)),
            "amount": None if status == "green" else params.amount(residual),
            "open_to_noise": open_to_noise,
        }
    )


def chart(params: ExceedanceParams, table: pl.DataFrame) -> Chart:
    rows = table.rows(named=True)
    # A method that is exactly right should not seem short through noise alone.
    needs = [
        0 if abs(row["residual_es"] or 0) <= NOISE_REACH * (row["residual_es_se"] or 0) else row["residual_es"]
        for row in rows
    ]
    texts = [
        "no finite estimate" if row["residual_es"] is None else _need(params, need)
        for row, need in zip(rows, needs, strict=True)
    ]
    reach = max(*map(abs, needs), abs(rows[0]["true_es"] - params.reference.future_mean) / 10) or 1
    axis = Axis(
        title=params.money_axis("Sum still needed"),
        low=-round_up(0.6 * reach - min(needs)) if min(needs) < 0 else 0,
        high=round_up(0.6 * reach + max(0, *needs)),
    )
    listed = "; ".join(f"{words.title(params, row)}, {text}" for row, text in zip(rows, texts, strict=True))
    verb = "has" if needs[0] < 0 or rows[0]["residual_es"] is None else "is"
    return Chart(
        id="shortfall",
        title=f"For {_worst(params)}, our method {verb} {texts[0]}",
        subtitle=f"Capital set at expected shortfall, truly {params.money(rows[0]['true_es'])}, "
        f"with {words.world(params)}",
        summary=f"The fixed sum that each method needs on top of its estimate to cover the average loss in "
        f"{_worst(params)}, allowing for the estimate's own error: {listed}.",
        table="shortfall",
        finding=f"shortfall_{params.methods[0]}",
        panels=(method_bars(params, axis, needs, texts, 0, "Just enough"),),
    )


def _need(params: ExceedanceParams, need: float) -> str:
    return f"{params.money(abs(need))} {'short' if need > 0 else 'to spare'}" if need else "about right"
