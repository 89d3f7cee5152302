"""The factors' effects with no law assumed for age: a check on those that the laws give."""

import numpy as np
import polars as pl

from engine.mortality.design import Design
from engine.mortality.experience import Experience
from engine.mortality.graduation.model import Start
from engine.mortality.partial_likelihood import PartialLikelihood
from engine.newton import maximise

SCHEMA = {"term": str, "estimate": float, "std_error": float}


def cox(_seen: Experience, model: Design, gompertz: Start = lambda: None) -> pl.DataFrame:
    """A row for each term, with null figures if the fit does not converge."""
    if not model.terms:
        return pl.DataFrame(schema=SCHEMA)
    likelihood, start = PartialLikelihood(model.units, *model.moves), gompertz()
    fit = maximise(likelihood, np.zeros(len(model.terms)) if start is None else start[2:])
    if not fit.converged:
        return pl.DataFrame([{"term": term} for term in model.terms], SCHEMA)
    return pl.DataFrame(
        [model.terms, fit.parameters / model.scales, fit.standard_errors / model.scales], SCHEMA, orient="col"
    )
