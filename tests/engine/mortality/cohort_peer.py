"""The age-period-cohort model as an ordinary GLM in statsmodels."""

import numpy as np
import statsmodels.api as sm


def fit(deaths):
    """One table's constrained gamma, and the deviance of the age-period model less that of the full one."""
    ages, years = deaths.shape
    age, year = (index.ravel() for index in np.indices(deaths.shape))
    cohorts = np.arange(ages + years - 1)
    age_period = np.hstack([np.eye(ages)[age], np.eye(years)[year, 1:]])
    design = np.hstack([age_period, np.eye(len(cohorts))[year - age + ages - 1, 1:-1]])
    without, full = (sm.GLM(deaths.ravel(), x, sm.families.Poisson()).fit() for x in (age_period, design))
    gamma = np.pad(full.params[age_period.shape[1] :], 1)
    return gamma - np.polyval(np.polyfit(cohorts, gamma, 1), cohorts), without.deviance - full.deviance
