"""The worked example of Meyers, Stochastic Loss Reserving Using Bayesian MCMC Models (2015, 2019).

Commercial auto, insurer group 353, in thousands of dollars: NAIC Schedule P filings, assembled by Glenn Meyers
and Peng Shi and published by the Casualty Actuarial Society.
"""

import numpy as np

from engine.reserving.triangle import Triangle

PREMIUM = [5812, 4908, 5454, 5165, 5214, 5230, 4992, 5466, 5226, 4962]
PAID = [
    [952, 1529, 2813, 3647, 3724, 3832, 3899, 3907, 3911, 3912],
    [849, 1564, 2202, 2432, 2468, 2487, 2513, 2526, 2531],
    [983, 2211, 2830, 3832, 4039, 4065, 4102, 4155],
    [1657, 2685, 3169, 3600, 3900, 4320, 4332],
    [932, 1940, 2626, 3332, 3368, 3491],
    [1162, 2402, 2799, 2996, 3034],
    [1478, 2980, 3945, 4714],
    [1240, 2080, 2607],
    [1326, 2412],
    [1413],
]
INCURRED = [
    [1722, 3830, 3603, 3835, 3873, 3895, 3918, 3918, 3917, 3917],
    [1581, 2192, 2528, 2533, 2528, 2530, 2534, 2541, 2538],
    [1834, 3009, 3488, 4000, 4105, 4087, 4112, 4170],
    [2305, 3473, 3713, 4018, 4295, 4334, 4343],
    [1832, 2625, 3086, 3493, 3521, 3563],
    [2289, 3160, 3154, 3204, 3190],
    [2881, 4254, 4841, 5176],
    [2489, 2956, 3382],
    [2541, 3307],
    [2203],
]


def triangle(rows, premium=PREMIUM, periods=None):
    cumulative = np.full((len(rows), len(rows[0])), np.nan)
    for origin, row in enumerate(rows):
        cumulative[origin, : len(row)] = row
    origins = tuple(str(1988 + origin) for origin in range(len(rows)))
    return Triangle(origins, cumulative, periods or len(rows), premium=np.array(premium, dtype=float))
