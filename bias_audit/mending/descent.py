"""L-BFGS whose result is the same on any number of cores.

SciPy's hands long vectors to BLAS, whose sums depend on its threads, and the last digits would
then decide whether a few pairs are kept.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from bias_audit.data.arrays import Floats

_MEMORY, _MOST_HALVINGS = 10, 12


def minimized(loss: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int) -> Floats:
    """`loss` is convex, and gives its value and its gradient."""
    point, (value, gradient) = start, loss(start)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    for _ in range(steps):
        move = -_scaled_by_curvature(gradient, history)
        for _ in range(_MOST_HALVINGS):
            new_value, new_gradient = loss(point + move)
            if new_value < value + 1e-4 * _dot(gradient, move):
                break
            move /= 2
        else:
            break
        if _dot(move, new_gradient - gradient) > 0:
            history.append((move, new_gradient - gradient))
        point, value, gradient = point + move, new_value, new_gradient
    return point


def _scaled_by_curvature(gradient: Floats, history: deque[tuple[Floats, Floats]]) -> Floats:
    """The two-loop recursion (Nocedal 1980)."""
    direction, shares = gradient.copy(), []
    for move, change in reversed(history):
        shares.append(_dot(move, direction) / _dot(move, change))
        direction -= shares[-1] * change
    if history:
        move, change = history[-1]
        direction *= _dot(move, change) / _dot(change, change)
    for (move, change), share in zip(history, reversed(shares), strict=True):
        direction += (share - _dot(change, direction) / _dot(move, change)) * move
    return direction


def _dot(first: Floats, second: Floats) -> float:
    return float(np.einsum("i,i", first, second))
