"""From what a model file says, in either format, to a checked model."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import numpy as np
from pydantic import Field, ValidationError

from engine import wording
from engine.arrays import Floats
from engine.capital.factors import Number
from engine.capital.model.margins import DISTRIBUTIONS, DegreesOfFreedom, Factor, Part
from engine.capital.model.model import CapitalModel, FactorNames
from engine.capital.model.polynomial import Polynomial
from engine.errors import InputError, LimitError
from engine.params import PLAINER
from engine.reading.cells import shorten
from engine.reading.headers import key

MOST_FACTORS, MOST_TERMS, HIGHEST_DEGREE = 300, 20_000, 10
# The keys down to a value, as in the JSON format, and the words for where a file keeps it.
Keys = tuple[str | int, ...]
Place = Callable[[Keys], str]
P = TypeVar("P", bound=Part)

_STUDENT = ("t", "student", "studentt", "studentst")
_CONVENTIONS = {"loss": "loss", "losses": "loss", "ownfunds": "own_funds"}
_FAMILIES = dict.fromkeys(("gaussian", "gauss", "normal"), "gaussian") | dict.fromkeys(_STUDENT, "t")
_DISTRIBUTIONS = (
    {"normal": "normal", "gaussian": "normal"}
    | dict.fromkeys(_STUDENT, "student_t")
    | dict.fromkeys(("lognormal", "shiftedlognormal"), "lognormal")
    | dict.fromkeys(("percentiles", "percentile", "quantiles"), "percentiles")
)
_RESULTS = ("scenario", "heavy", "proxy_loss")
_CONSTANT = re.compile(r"1(\.0*)?|\(?(const(ant)?|intercept)\)?", re.IGNORECASE)
_POWER = re.compile(r"([^^]+)(?:\^\s*([0-9]{1,3})\s*)?")
_TYPED = str.maketrans({"×": "*", "·": "*", "²": "^2", "³": "^3", "⁴": "^4"})


class Copula(Part):
    family: str | None = None
    df: DegreesOfFreedom | None = None


class Term(Part):
    term: str
    coefficient: Number


class Contents(Part):
    name: str | None = None
    description: str | None = None
    convention: str | None = None
    copula: Copula = Field(default_factory=Copula)
    factors: list[dict[str, Any]] = Field(min_length=1)
    correlations: list[tuple[str, str, float]] = Field(default_factory=list)
    proxy: list[Term] = Field(default_factory=list)


def checked(given: Mapping[str, Any], name: str, place: Place, notes: list[str]) -> CapitalModel:
    contents = _validated(Contents, given, place)
    for what, count, most in (
        ("risk factors", len(contents.factors), MOST_FACTORS),
        ("proxy terms", len(contents.proxy), MOST_TERMS),
    ):
        if count > most:
            raise LimitError(f"{name} has {count:,} {what}, and the limit is {most:,}. Leave out the least material.")
    meaning = ": loss if the proxy rises as things get worse, own_funds if it falls"
    convention = _word(contents.convention, _CONVENTIONS, place(("convention",)), meaning)
    family, df = _copula(contents.copula, place, notes)
    factors = _factors(contents.factors, place)
    names = FactorNames(factors)
    correlations = _correlations(contents.correlations, names, len(factors), place)
    proxy = _proxy(contents.proxy, names, len(factors), place, notes) if contents.proxy else None
    return CapitalModel(name, convention, family, df, factors, correlations, proxy)


def _validated(part: type[P], given: Mapping[str, Any], place: Place, *within: str | int) -> P:
    try:
        return part.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        problems = []
        for problem in error.errors(include_url=False)[:5]:
            reason = PLAINER.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                keys = wording.listing(part.model_fields) if len(problem["loc"]) == 1 else None
                reason = "this does not belong here. Remove it" + (f", or use one of {keys}" if keys else "")
            elif problem["type"] in ("model_type", "dict_type"):
                reason = "it must be a set of keys and values, in braces"
            elif problem["loc"][:1] == ("correlations",):
                reason = 'each correlation must be two factors and a number, as in ["equity", "spread", -0.5]'
            problems.append(f"{place((*within, *problem['loc']))}: {reason.replace('Input should', 'it must')}.")
        raise InputError(" ".join(dict.fromkeys(problems))) from None


def _word(written: object, spellings: Mapping[str, str], where: str, meaning: str = "") -> Any:
    word = spellings.get(key(str(written)).removesuffix("copula"))
    if word is None:
        problem = "this is needed" if written is None else f'"{shorten(str(written))}" is not known'
        raise InputError(
            f"{where}: {problem}. Write {wording.listing(dict.fromkeys(spellings.values()), 'or')}{meaning}."
        )
    return word


def _copula(copula: Copula, place: Place, notes: list[str]) -> tuple[Literal["gaussian", "t"], float | None]:
    if copula.family is None and copula.df is None:
        notes.append("No copula is named, so it is Gaussian.")
        return "gaussian", None
    if _word(copula.family, _FAMILIES, place(("copula", "family"))) == "gaussian":
        if copula.df is not None:
            notes.append("The copula is Gaussian, so its df was not used.")
        return "gaussian", None
    if copula.df is None:
        raise InputError(f"{place(('copula', 'df'))}: a t copula needs its degrees of freedom. Give df, such as 5.")
    return "t", copula.df


def _factors(rows: Sequence[Mapping[str, Any]], place: Place) -> tuple[Factor, ...]:
    factors: dict[str, Factor] = {}
    for at, row in enumerate(rows):
        distribution = _word(row.get("distribution"), _DISTRIBUTIONS, place(("factors", at, "distribution")))
        kind = DISTRIBUTIONS[distribution]
        # Zeros are often filled down the columns that belong to other distributions.
        said = {name: value for name, value in row.items() if value != 0 or name in kind.model_fields}
        factor = _validated(kind, said | {"distribution": distribution}, place, "factors", at)
        where = place(("factors", at, "name"))
        if factor.name.casefold() in factors:
            raise InputError(f"{where}: {factor.name} is listed twice. Give each factor a name of its own.")
        if re.search(r"[*^]", factor.name) or _CONSTANT.fullmatch(factor.name) or factor.name in _RESULTS:
            raise InputError(f'{where}: "{factor.name}" would be mistaken for a proxy term or a result. Rename it.')
        factors[factor.name.casefold()] = factor
    return tuple(factors.values())


def _correlations(entries: Sequence[tuple[str, str, float]], names: FactorNames, size: int, place: Place) -> Floats:
    matrix = np.eye(size)
    seen: dict[frozenset[int], int] = {}
    for at, (first, second, rho) in enumerate(entries):
        where = place(("correlations", at))
        row, column = names.position(first, where), names.position(second, where)
        said = f"{where}: the correlation of {first} and {second} is {rho:.10g}"
        if abs(rho) > 1 + 1e-12:
            raise InputError(f"{said}, and it must lie between -1 and 1. Write 50% as 0.5.")
        if row == column and abs(rho - 1) > 1e-9:
            raise InputError(f"{said}, but a factor's correlation with itself is 1. Correct it.")
        mirror = seen.setdefault(frozenset((row, column)), at)
        if abs(rho - entries[mirror][2]) > 1e-9:
            raise InputError(
                f"{said}, but {entries[mirror][2]:.10g} at {place(('correlations', mirror))}. The matrix must be "
                "symmetric: make the two equal, or leave one blank."
            )
        if row != column:
            matrix[row, column] = matrix[column, row] = min(1, max(-1, rho))
    matrix.setflags(write=False)
    return matrix


def _proxy(terms: Sequence[Term], names: FactorNames, size: int, place: Place, notes: list[str]) -> Polynomial:
    coefficients: dict[tuple[int, ...], float] = {}
    for at, term in enumerate(terms):
        powers = _powers(term.term, names, size, place(("proxy", at, "term")))
        coefficients[powers] = coefficients.get(powers, 0) + term.coefficient
    if len(coefficients) < len(terms):
        notes.append("Where the proxy lists a term more than once, its coefficients were added.")
    return Polynomial(np.array(list(coefficients)), np.array(list(coefficients.values()), dtype=float))


def _powers(term: str, names: FactorNames, size: int, where: str) -> tuple[int, ...]:
    powers = [0] * size
    for part in [] if _CONSTANT.fullmatch(term) else term.translate(_TYPED).replace("**", "^").split("*"):
        found = _POWER.fullmatch(part)
        # Names match without their punctuation, which must not swallow a sign or an operator.
        if not found or re.match(r"\s*[-−/]", part):
            raise InputError(
                f'{where}: "{shorten(term)}" is not a term. Write factors joined by *, with whole powers, as in '
                "equity^2*spread, or 1 for the constant."
            )
        powers[names.position(found[1].strip(), where)] += int(found[2] or 1)
    if sum(powers) > HIGHEST_DEGREE:
        raise InputError(f"{where}: the term's powers add to {sum(powers)}, and the limit is {HIGHEST_DEGREE}.")
    return tuple(powers)
