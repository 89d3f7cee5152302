"""A fictional life insurer's model, in millions. As a workbook it is the template that an actuary fills in."""

from typing import Any

import polars as pl

_INSTRUCTIONS = (
    ("all", "This is a fictional life insurer, in millions. Write your own model over it."),
    ("settings", "convention: loss if the proxy rises as things get worse, own_funds if it falls."),
    ("settings", "copula: gaussian or t. Only t needs df, its degrees of freedom."),
    ("factors", "One row for each risk, over one year. Its label and unit appear in reports."),
    ("factors", "normal needs mean and sd."),
    ("factors", "student_t needs location, scale and df. The scale is not the sd."),
    ("factors", "lognormal is shift + exp(mu + sigma × a normal score)."),
    ("factors", "percentiles needs probabilities and values, joined by semicolons."),
    ("correlations", "The copula's parameters, by factor name. Either half will do."),
    ("correlations", "A pair left blank on both sides has a correlation of 0."),
    ("proxy", "One row for each term: equity, equity^2*lapse, or 1 for the constant."),
    ("proxy", "Coefficients apply to the factors in their own units."),
    ("proxy", "Leave it empty to fit the proxy from a file of heavy-model runs."),
)
_FACTORS = (
    ("equity", "Equity return", "fraction", "lognormal", {"mu": 0, "sigma": 0.19, "shift": -1}),
    (
        "credit_spread",
        "Credit spread change",
        "bp",
        "percentiles",
        {"probabilities": [0.005, 0.1, 0.5, 0.9, 0.995], "values": [-95, -50, 0, 70, 190]},
    ),
    ("interest_rate", "Interest rate change", "bp", "student_t", {"location": 0, "scale": 55, "df": 8}),
    ("property", "Property return", "fraction", "normal", {"mean": 0, "sd": 0.1}),
    ("longevity", "Life expectancy change", "years", "normal", {"mean": 0, "sd": 0.7}),
    ("lapse", "Lapse rate change", "fraction", "normal", {"mean": 0, "sd": 0.15}),
)
_CORRELATIONS = (
    ("equity", "credit_spread", -0.5),
    ("equity", "interest_rate", 0.2),
    ("equity", "property", 0.45),
    ("equity", "lapse", -0.2),
    ("credit_spread", "interest_rate", -0.2),
    ("credit_spread", "property", -0.35),
    ("credit_spread", "lapse", 0.15),
    ("interest_rate", "property", 0.1),
)
_PROXY = {
    "equity": -850,
    "credit_spread": 2.2,
    "interest_rate": -1.0,
    "property": -550,
    "longevity": 190,
    "lapse": 380,
    "equity^2": 320,
    "interest_rate^2": 0.0012,
    "equity*credit_spread": -0.6,
    "interest_rate*longevity": -0.25,
    "interest_rate*lapse": 0.9,
}


def life_insurer(df: float | None = None) -> dict[str, Any]:
    """The model in the JSON format. Its copula is Gaussian, or with `df` a t."""
    return {
        "convention": "loss",
        "copula": {"family": "gaussian"} if df is None else {"family": "t", "df": df},
        "factors": [
            {"name": name, "label": label, "unit": unit, "distribution": distribution, **parameters}
            for name, label, unit, distribution, parameters in _FACTORS
        ],
        "correlations": [list(entry) for entry in _CORRELATIONS],
        "proxy": [{"term": term, "coefficient": coefficient} for term, coefficient in _PROXY.items()],
    }


def template(df: float | None = None) -> dict[str, pl.DataFrame]:
    """The same model as the sheets of a workbook."""
    model = life_insurer(df)
    names = [factor["name"] for factor in model["factors"]]
    rho = {frozenset(pair): value for *pair, value in model["correlations"]}
    factors = [
        {key: "; ".join(map(str, value)) if isinstance(value, list) else value for key, value in factor.items()}
        for factor in model["factors"]
    ]
    numbers = ("mean", "sd", "location", "scale", "df", "mu", "sigma", "shift")
    return {
        "instructions": pl.DataFrame(_INSTRUCTIONS, schema=["sheet", "what to enter"], orient="row"),
        "settings": pl.DataFrame(
            {
                "setting": ["convention", "copula", "df"],
                "value": [model["convention"], model["copula"]["family"], None if df is None else f"{df:g}"],
            }
        ),
        "factors": pl.DataFrame(factors).select(
            "name", "label", "unit", "distribution", *numbers, "probabilities", "values"
        ),
        "correlations": pl.DataFrame(
            {"factor": names} | {a: [1.0 if a == b else rho.get(frozenset((a, b)), 0.0) for b in names] for a in names}
        ),
        "proxy": pl.DataFrame(model["proxy"], schema={"term": pl.String, "coefficient": pl.Float64}),
    }
