"""A smooth, slow function read from a table."""

from collections.abc import Callable

import numpy as np

from engine.simulation import Floats


class Tabulated:
    """Straight lines between evenly spaced values of `function`, held level beyond `low` and `high`."""

    def __init__(self, function: Callable[[Floats], Floats], low: float, high: float, steps: int) -> None:
        self.low, self.step, self.steps = low, (high - low) / steps, steps
        exact = function(low + self.step * np.arange(-1.0, steps + 3))
        # Chords lie on one side of a curve. Moving them by their average gap leaves no bias for a simulation to find.
        self.values = exact[1:-1] - np.diff(exact, 2) / 12
        self.slopes = np.diff(self.values)

    def __call__(self, x: Floats) -> Floats:
        place = (x - self.low) * (1 / self.step)
        place.clip(0, self.steps, out=place)
        index = place.astype(np.intp)
        place -= index
        place *= self.slopes.take(index, mode="clip")
        place += self.values.take(index, mode="clip")
        return place
