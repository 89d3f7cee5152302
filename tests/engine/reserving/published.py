"""Published cumulative triangles, as distributed with chainladder-python 0.10.1 (MPL-2.0)."""

import numpy as np

from engine.reserving.triangle import Triangle


def triangle_of(rows, first_year=2001, **others):
    """Rows of cumulative amounts, each as long as it has been seen."""
    cumulative = np.full((len(rows), len(rows[0])), np.nan)
    for origin, row in enumerate(rows):
        cumulative[origin, : len(row)] = row
    origins = tuple(str(first_year + origin) for origin in range(len(rows)))
    return Triangle(origins, cumulative, len(rows) + len(rows[-1]) - 1, **others)


# Taylor and Ashe (1983), as used by Mack (1993). The years are nominal.
TAYLOR_ASHE = triangle_of(
    [
        [357848, 1124788, 1735330, 2218270, 2745596, 3319994, 3466336, 3606286, 3833515, 3901463],
        [352118, 1236139, 2170033, 3353322, 3799067, 4120063, 4647867, 4914039, 5339085],
        [290507, 1292306, 2218525, 3235179, 3985995, 4132918, 4628910, 4909315],
        [310608, 1418858, 2195047, 3757447, 4029929, 4381982, 4588268],
        [443160, 1136350, 2128333, 2897821, 3402672, 3873311],
        [396132, 1333217, 2180715, 2985752, 3691712],
        [440832, 1288463, 2419861, 3483130],
        [359480, 1421128, 2864498],
        [376686, 1363294],
        [344014],
    ]
)
# Reinsurance Association of America (1991), as used by Mack (1994).
RAA = triangle_of(
    [
        [5012, 8269, 10907, 11805, 13539, 16181, 18009, 18608, 18662, 18834],
        [106, 4285, 5396, 10666, 13782, 15599, 15496, 16169, 16704],
        [3410, 8992, 13873, 16141, 18735, 22214, 22863, 23466],
        [5655, 11555, 15766, 21266, 23425, 26083, 27067],
        [1092, 9565, 15836, 22169, 25955, 26180],
        [1513, 6445, 11702, 12935, 15852],
        [557, 4020, 10946, 12314],
        [1351, 6947, 13112],
        [3133, 5395],
        [2063],
    ],
    first_year=1981,
)
# Merz and Wuthrich (2008). The years are nominal.
MERZ_WUTHRICH = triangle_of(
    [
        [2202584, 3210449, 3468122, 3545070, 3621627, 3644636, 3669012, 3674511, 3678633],
        [2350650, 3553023, 3783846, 3840067, 3865187, 3878744, 3898281, 3902425],
        [2321885, 3424190, 3700876, 3798198, 3854755, 3878993, 3898825],
        [2171487, 3165274, 3395841, 3466453, 3515703, 3548422],
        [2140328, 3157079, 3399262, 3500520, 3585812],
        [2290664, 3338197, 3550332, 3641036],
        [2148216, 3219775, 3428335],
        [2143728, 3158581],
        [2144738],
    ]
)
