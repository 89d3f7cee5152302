"""The range of losses that the histogram and the fitted curves share."""

from engine.axes import round_limits
from engine.ersatz.exceedance.params import ExceedanceParams


def loss_limits(params: ExceedanceParams, truth: float, p05: float, p95: float) -> tuple[float, float]:
    """Limits for estimates of one percentile. They follow the truth, unless the estimates stray far from it."""
    origin = params.reference.origin
    margins = (0, 2 * (truth - origin), 1.15 * (p05 - origin), 1.15 * (p95 - origin))
    return round_limits(origin + min(margins), origin + max(margins))
