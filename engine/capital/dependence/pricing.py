"""What the history would do to a capital model's SCR."""

import numpy as np
import polars as pl

from engine.capital.dependence.link import SCR_LEVEL, Link, formula
from engine.capital.dependence.params import DependenceParams
from engine.capital.latent import Copula
from engine.capital.matrices import LEAST_VALID_EIGENVALUE, least_eigenvalue, nearest_correlation
from engine.capital.model.model import CapitalModel
from engine.capital.simulating import Simulator, Tail
from engine.simulation import Job

# By name, the pair's correlation as after flipping, and the degrees of freedom. The first is the copula under test.
Alternatives = dict[str, tuple[float, float | None]]


def scr_effects(
    params: DependenceParams, link: Link, pair: tuple[str, str], alternatives: Alternatives, job: Job
) -> pl.DataFrame:
    """The SCR under each alternative, on the same normals. It is measured from the base scenario."""
    rows, tails, (first, second) = [], list[Tail](), pair
    for name, (rho, df) in alternatives.items():
        asked = link.with_rho(first, second, rho)
        valid = nearest_correlation(asked)
        tails.append(_tail(params, link.model, Copula(valid, df), job.part(len(tails), len(alternatives))))
        change = tails[-1].change_from(tails[0])
        reached = link.signs[first] * link.signs[second] * valid[link.positions[first], link.positions[second]]
        row = {"alternative": name, "rho": rho, "repaired_rho": None if valid is asked else reached, "df": df}
        rows.append(
            row | {"scr": change.scr, "scr_se": change.se, "change": change.change, "change_se": change.change_se}
        )
    return pl.DataFrame(rows, schema_overrides={"repaired_rho": pl.Float64, "df": pl.Float64})


def _tail(params: DependenceParams, model: CapitalModel, copula: Copula, job: Job) -> Tail:
    """Kept, since moving the correlation under test leaves the add-on's own matrix as it was."""

    def simulated() -> Tail:
        assert model.proxy is not None
        simulator = Simulator(model, copula, base=float(model.proxy(model.bases)))
        return simulator.run(SCR_LEVEL, trials=params.scr_trials, seed=params.seed, job=job).tail

    key = ("dependence", copula.correlations.tobytes(), copula.df, params.scr_trials, params.seed)
    tail: Tail = model.memory.recall(key, simulated)
    return tail


def repair_effect(model: CapitalModel, factors: list[str], entries: pl.DataFrame) -> float | None:
    """An invalid matrix cannot be simulated, so its repair is priced by the correlation formula."""
    stresses, found = formula(model), [model.lookup.find(name) for name in factors]
    places = np.array(list(dict.fromkeys(at for at in found if at is not None)))
    if stresses is None or len(places) < len(factors):
        return None
    rows, columns = (places[index] for index in np.triu_indices(len(factors), 1))
    raw, repaired = model.correlations.copy(), model.correlations.copy()
    for matrix, name in ((raw, "raw"), (repaired, "repaired")):
        matrix[rows, columns] = matrix[columns, rows] = entries[name].to_numpy()
    if least_eigenvalue(raw[np.ix_(places, places)]) >= LEAST_VALID_EIGENVALUE:
        return None
    return stresses.joined(repaired) - stresses.joined(raw)
