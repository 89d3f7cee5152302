"""Names for the types of arrays, and division that leaves out some of their cells."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def ratio(above: Floats | Ints, below: Floats | Ints, where: Bools, otherwise: float = 0.0) -> Floats:
    quotient: Floats = np.divide(above, below, out=np.full(where.shape, otherwise), where=where)
    return quotient
