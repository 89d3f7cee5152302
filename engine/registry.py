"""The studies by name. Each is imported only when it is asked for, which keeps a small run quick."""

from importlib import import_module

from engine.errors import ParamError
from engine.study import AnyStudy

MODULES = {
    "ersatz": "engine.ersatz.exceedance.study",
    "robustness": "engine.ersatz.robustness.study",
    "loss-fit": "engine.ersatz.loss_fit.study",
    "projection": "engine.ersatz.projection.study",
    "survival": "engine.mortality.survival.study",
    "graduation": "engine.mortality.graduation.study",
    "mortality-timeline": "engine.mortality.timeline.study",
    "cohort-test": "engine.mortality.cohort_test.study",
    "dependence": "engine.capital.dependence.study",
    "proxy": "engine.capital.proxy.study",
    "capital": "engine.capital.scr.study",
    "copula-test": "engine.capital.copula_test.study",
    "reserve": "engine.reserving.reserve.study",
    "reserve-test": "engine.reserving.reserve_test.study",
}


def find(name: str) -> AnyStudy:
    if name not in MODULES:
        raise ParamError(f"There is no study called {name!r}. The studies are {', '.join(MODULES)}.")
    study: AnyStudy = import_module(MODULES[name]).STUDY
    return study


def studies() -> list[AnyStudy]:
    return [find(name) for name in MODULES]
