"""What the what-if page needs beyond a result: its opening words, its rival methods and its number of histories."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from engine import wording
from engine.ersatz.exceedance import cost, tables, words
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.methods import METHODS, default_methods
from engine.ersatz.own_methods import method_named
from engine.ersatz.references import FAMILIES, Reference
from engine.ersatz.words import delivered
from engine.ersatz.worlds import data_words
from engine.findings import NOISE_REACH
from engine.params import validated
from engine.result import Result
from engine.study import Row

# The histories needed for promises down to each alpha, measured on the named worlds. The lattice removes less noise
# where years cluster, and where a method fits a spread as well as a level. Fewer than 8,192 make a ragged histogram.
QUIET_TRIALS = ((0, 8192),)
NOISY_TRIALS = ((0.05, 8192), (0.02, 16_384), (0.005, 24_576), (0.002, 32_768), (0, 40_960))
# More generated losses than this would keep a slider waiting.
WHAT_IF_LOSSES = 2_500_000
# The work is halved until it fits in this, which leaves room for a busy machine and for drawing the page.
WHAT_IF_SECONDS = 0.3
# Rivals are quick to fit. These suit a family best, and those after them suit any.
SUITED = {
    "exponential": ("exp_plugin",),
    "pareto": ("gpd_pwm",),
    "gpd": ("gpd_pwm",),
    "gamma": ("gamma_mle",),
    "weibull": ("weibull_mle",),
    "lognormal": ("lognormal_mle", "lognormal_adjusted"),
    "normal": ("normal_mle", "normal_adjusted"),
    "logistic": ("logistic_mle",),
    "student_t": ("t4_mle",),
}
GENERAL = ("lognormal_adjusted", "gpd_pwm", "exp_bayes0", "normal_mle", "normal_adjusted", "empirical")
MOST_RIVALS = 4


@dataclass(frozen=True)
class Banner:
    """The method in use, in ready words. `uplift` is read straight on into `uplift_words`."""

    headline: str
    lead: str
    promised_in_1000: float
    delivered_in_1000: float
    uplift: str
    uplift_words: str
    noise: str
    # A title for the bars, where `headline` has already said what theirs says.
    comparison: str
    # What one loss covers, such as "year".
    period: str
    # The fixed sum that would keep the promise, as a sentence. None unless the run has a currency and a scale.
    shortfall: str | None


def banner(result: Result) -> Banner:
    params = validated(ExceedanceParams, result.params)
    row = result.tables["results"].row(0, named=True)
    uplift, uplift_words = _uplift(params, row)
    return Banner(
        headline=f"Promised {wording.one_in(params.alpha)}. Delivers {delivered(row, params.alpha)}.",
        lead=_lead(params, row),
        promised_in_1000=1000 * params.alpha,
        delivered_in_1000=1000 * row["exceedance"],
        uplift=uplift,
        uplift_words=uplift_words,
        noise=_noise(params, row),
        period=params.period,
        shortfall=_shortfall(params, row),
        comparison=_comparison(sum(result.finding(f"promise_{name}").status == "green" for name in params.methods)),
    )


def _shortfall(params: ExceedanceParams, row: Row) -> str | None:
    residual = row["residual_var"]
    if params.amount(residual) is None:
        return None
    estimate = f"the {params.promise} estimate"
    if abs(residual) <= NOISE_REACH * (row["residual_var_se"] or 0):
        return f"No shortfall: nothing need be added to {estimate}."
    if residual < 0:
        return f"No shortfall: {estimate} could be {params.money(-residual, 2)} lower and still keep the promise."
    return f"The shortfall is {params.money(residual, 2)}: adding that to {estimate} would keep the promise."


def _comparison(keepers: int) -> str:
    if keepers == 0:
        return "No method here keeps the promise"
    methods = wording.sentence_case(wording.count(keepers, "method", words=True))
    return f"{methods} {'keeps' if keepers == 1 else 'keep'} the promise"


def _lead(params: ExceedanceParams, row: Row) -> str:
    reference, assumes = params.reference, params.method(row["method"]).assumes
    ratio = row["exceedance"] / params.alpha
    data = data_words(params.history, params.period)
    outcome = f"capital set our way {_how_often(ratio)}"
    ifs = []
    if words.is_wrong_model(assumes, reference):
        fatter = assumes == "exponential" and reference.law.tail_index < float("inf")
        kind = f"{'fatter-tailed ' * fatter}{FAMILIES[reference.family].adjective}"
        ifs.append(f"losses really follow a {kind} curve" if kind != "exponential" else "losses are really exponential")
    if reference.rho:
        ifs.append(f"bad {params.period}s cluster" if reference.rho > 0 else f"good and bad {params.period}s alternate")
    if reference.changes:
        ifs.append(f"losses {wording.listing(words.changes(params))} overnight")
    if ifs:
        return f"If {wording.listing(ifs)}, then with {data} {outcome}."
    if assumes is None and row["method"] != "empirical":
        return f"With {data} from this world, {outcome}."
    if assumes is None:
        return f"With {data}, {outcome}, whatever curve the losses follow."
    return f"With {data}, {outcome}, {'even if' if ratio > 1.05 else 'provided that'} our model is the right one."


def _how_often(ratio: float) -> str:
    if ratio < 0.01:
        return "almost never runs out, so it is far more prudent than intended"
    if ratio < 0.95:
        return f"runs out about {round(100 * (1 - ratio))}% less often than intended"
    if ratio <= 1.05:
        return "runs out about as often as intended"
    if ratio < 1.85:
        return f"runs out about {round(100 * (ratio - 1))}% more often than intended"
    whole = round(wording.rounded(ratio, 2))
    times = wording.spelt(whole) if abs(ratio - whole) < 0.1 * whole else wording.about(ratio, 2)
    return f"runs out about {'twice' if times == 'two' else f'{times} times'} as often as intended"


def _uplift(params: ExceedanceParams, row: Row) -> tuple[str, str]:
    estimate = f"the {params.promise} estimate"
    found = words.remedies(row)
    if not found:
        return "n/a", f"no simple change to {estimate} would deliver the promise"
    remedy = found[0]
    if remedy.multiplier is None:
        change = remedy.amount or 0
        size, base = params.money(abs(change), 2), "as a fixed sum on every estimate"
    else:
        change = remedy.multiplier - 1
        size = f"{abs(change):,.0%}"
        base = f"on {estimate}" if remedy.base == "whole" else f"on the margin of {estimate} over the average loss"
        if size == "0%":
            return size, f"{base}: the promise is kept as it stands"
    if change > 0:
        return f"+{size}", f"{base} would keep the promise"
    return f"−{size}", f"{base} would still keep the promise"


def _noise(params: ExceedanceParams, row: Row) -> str:
    reach = 1000 * NOISE_REACH * row["exceedance_se"]
    bound = next(step * 10.0**power for power in range(-2, 5) for step in (1, 2, 5) if step * 10.0**power >= reach)
    error = wording.figure(1000 * row["exceedance_se"], 1) if reach >= 0.0003 else "under 0.0001"
    return (
        f"{row['histories']:,} generated histories. Simulation noise is under {bound:g} "
        f"{params.period}{'s' * (bound != 1)} in 1,000 (standard error {error})."
    )


def rivals(method: str, reference: Reference) -> list[str]:
    """Up to four quick methods to show beside the one in use, and never that one itself."""
    assumes = method_named(method).assumes
    if assumes == "exponential" and reference.family in ("exponential", "pareto"):
        names = default_methods(signed=False)
    else:
        kin = [name for name, other in METHODS.items() if other.assumes == assumes and name in GENERAL]
        # A curve for gains and losses is no serious rival where every loss is positive.
        general = [name for name in GENERAL if reference.signed or METHODS[name].assumes != "normal"]
        names = [*kin, *SUITED[reference.family], *general]
    suited = [name for name in names if name != method and not (reference.signed and METHODS[name].positive)]
    return list(dict.fromkeys(suited))[:MOST_RIVALS]


def what_if_trials(params: Mapping[str, Any]) -> int:
    """The fewest histories that keep each standard error within 1% of its exceedance, as far as time allows.

    The count moves in a few large steps, since a new count means new random numbers and so a small jump in the figures.
    """
    checked = validated(ExceedanceParams, params)
    fitted_spread = any(checked.method(name).assumes != "exponential" for name in checked.methods)
    steps = NOISY_TRIALS if checked.reference.rho or fitted_spread else QUIET_TRIALS
    wanted = next(trials for alpha, trials in steps if checked.alpha >= alpha)
    trials = min(wanted, max(1, WHAT_IF_LOSSES // checked.history // 4096) * 4096)
    while trials > 1:
        trial = tables.prepare(checked.model_copy(update={"trials": trials}), {})
        if cost.seconds(trial) <= WHAT_IF_SECONDS:
            break
        trials = 1 << ((trials - 1).bit_length() - 1)
    return trials
