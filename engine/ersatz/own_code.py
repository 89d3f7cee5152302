"""A firm's own function as a fitting method. Nothing that it does or returns is trusted."""

import hashlib
import inspect
import reprlib
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engine import wording
from engine.arrays import Floats
from engine.errors import InputError

# Histories are longer than this, so a result taken along the wrong axis has the wrong shape.
TRIED_ALONE = 2
SHORTFALL_NODES = 8
# Calibration code is seldom written for threads, so each method is called by one at a time.
_LOCKS: dict[str, threading.Lock] = {}


@dataclass(frozen=True, eq=False)
class OwnMethod:
    """`function(history, level)` gives a percentile, or given a history in each row, a percentile for each."""

    function: Callable[..., Any]
    name: str = ""
    version: str = ""

    def __call__(self, losses: Floats) -> "OwnFit":
        # A copy, so that nothing the function does can reach the other methods.
        histories = losses.T.copy()
        histories.flags.writeable = False
        return OwnFit(self, histories)

    @property
    def function_name(self) -> str:
        name = getattr(_unwrapped(self.function), "__name__", type(self.function).__name__)
        return "" if name == "<lambda>" else str(name)

    def digest(self) -> str:
        """Of the source, and of the plain values bound into it. Code that it calls is not covered."""
        function = _unwrapped(self.function)
        code = getattr(function, "__code__", None)
        try:
            source = inspect.getsource(function if code else type(function))
        except (OSError, TypeError):
            source = code.co_code.hex() if code else self.function_name
        bound = [*(code.co_consts + code.co_names if code else ()), *(getattr(function, "__defaults__", None) or ())]
        bound += [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
        bound += getattr(function, "__dict__", {}).values()
        if isinstance(self.function, partial):
            bound += [*self.function.args, *self.function.keywords.values()]
        plain = [value for value in bound if isinstance(value, int | float | str)]
        return f"source {hashlib.sha256(repr((source, plain)).encode()).hexdigest()[:12]}"


def _unwrapped(function: Any) -> Any:
    return function.func if isinstance(function, partial) else function


def complaint(error: BaseException) -> str:
    return wording.printable(f"{type(error).__name__}: {error}"[:300]).rstrip(".: ")


class _Fault(Exception):
    """What a function did wrong, in words that follow "it"."""


@dataclass(frozen=True)
class OwnFit:
    """Percentiles are all that the function gives, so the model has no mean."""

    method: OwnMethod
    histories: Floats
    mean: None = None

    def percentile(self, alpha: float) -> Floats:
        level = 1 - alpha
        try:
            with _LOCKS.setdefault(self.method.name, threading.Lock()), np.errstate(all="ignore"):
                percentiles = self._read(level)
            if not np.isfinite(percentiles).any():
                raise _Fault("returned no finite number for any history")
        except _Fault as fault:
            problem = f"The method {self.method.name} cannot be used. Asked for level {level:.10g}, it {fault}."
            raise InputError(problem) from fault.__cause__
        return percentiles

    def expected_shortfall(self, beta: float) -> Floats:
        """The average percentile beyond the level: ∫ q(βe^−t) e^−t dt, by Gauss-Laguerre."""
        nodes, weights = np.polynomial.laguerre.laggauss(SHORTFALL_NODES)
        return np.asarray(weights @ [self.percentile(max(beta * np.exp(-node), 1e-15)) for node in nodes])

    def _read(self, level: float) -> Floats:
        """All at once if the function takes only that, or gives the same answers that way. Otherwise one by one."""
        few, rest = self.histories[:TRIED_ALONE], self.histories[TRIED_ALONE:]
        try:
            alone = self._one_by_one(few, level)
        except _Fault as plain:
            try:
                self._call(few, level)
                return self._call(self.histories, level)
            except _Fault as batched:
                both = f"{plain} when given one history, and {batched} when given one in each row"
                raise _Fault(plain if str(plain) == str(batched) else both) from plain.__cause__
        with suppress(_Fault):
            if len(rest) and np.allclose(self._call(few, level), alone, rtol=1e-6, atol=0):
                return self._call(self.histories, level)
        return np.concatenate([alone, self._one_by_one(rest, level)])

    def _one_by_one(self, histories: Floats, level: float) -> Floats:
        return np.array([self._call(history, level)[0] for history in histories])

    def _call(self, histories: Floats, level: float) -> Floats:
        try:
            returned = self.method.function(histories, level)
            numbers = np.asarray(returned)
        except (Exception, SystemExit) as error:
            if "read-only" in str(error):
                raise _Fault("tried to change its input, where it should work on a copy") from error
            raise _Fault(f"raised {complaint(error)}") from error
        if numbers.dtype.kind not in "fiu":
            raise _Fault(f"returned {wording.printable(reprlib.repr(returned))} in place of numbers")
        wanted = len(histories) if histories.ndim == 2 else 1
        if numbers.size != wanted:
            raise _Fault(f"returned {wording.count(numbers.size, 'number')} in place of {wanted:,}")
        # A masked value is a failed fit.
        return np.where(np.ma.getmask(returned), np.nan, numbers.astype(float)).ravel()
