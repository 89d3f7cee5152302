"""The test file against two others: the calibration scenarios, and the test at the date of calibration."""

from dataclasses import replace

import polars as pl

from engine.capital import regression
from engine.capital.proxy.losses import Losses
from engine.capital.proxy.params import ProxyParams
from engine.capital.proxy.sample import Sample
from engine.study import Tables

OVERFIT = (("capital", "rmse_net"), ("all", "rmse_net"))
ROLL = (("capital", "scr_error"), ("capital", "rmse_net"), ("origin", "mean_error"), ("origin", "rmse_net"))


def in_sample(params: ProxyParams, calibration: Losses, test: Losses) -> Tables:
    samples = {"calibration": calibration.regions(params), "out_of_sample": test.regions(params)}
    rows = [
        {"sample": name, "region": region, **sample.fit(params)}
        for name, regions in samples.items()
        for region, sample in regions.items()
    ]
    repeated = _identities(test).join(_identities(calibration), on=["scenario", "heavy", "proxy"], how="semi").height
    return {
        "in_sample": pl.DataFrame(rows),
        "overfit": _growth(params, OVERFIT, *samples.values()),
        "overlap": pl.DataFrame([{"sample": "out_of_sample", "n": len(test), "also_in_calibration": repeated}]),
    }


def roll_forward(params: ProxyParams, earlier: Losses, test: Losses) -> Tables:
    """The earlier errors are restated as the same shares of today's SCR, so that a growing book adds no error."""
    assert params.earlier_scr
    restated = earlier.times(params.of_scr(1) / params.earlier_scr)
    return {"roll_forward": _growth(params, ROLL, restated.regions(params), test.regions(params))}


def _identities(losses: Losses) -> pl.DataFrame:
    """A name alone proves nothing, since both files may count from 1."""
    return pl.DataFrame({"scenario": losses.scenarios.names, "heavy": losses.heavy, "proxy": losses.proxy})


def _growth(
    params: ProxyParams, measures: tuple[tuple[str, str], ...], before: dict[str, Sample], after: dict[str, Sample]
) -> pl.DataFrame:
    """`added` is the growth in an error's size: one that shrinks, or only changes sides, adds nothing."""
    rows = []
    for region, measure in measures:
        old, new = (regions[region].measure(measure, params) for regions in (before, after))
        added = regression.difference(replace(new, value=abs(new.value)), replace(old, value=abs(old.value)))
        rows.append(
            {
                "region": region,
                "measure": measure,
                "n_before": len(before[region]),
                "n_after": len(after[region]),
                "before": old.value,
                "after": new.value,
                "added": added.value,
                "low": added.value - added.margin,
                "high": added.value + added.margin,
                "p_value": added.p_value,
            }
        )
    return pl.DataFrame(rows)
