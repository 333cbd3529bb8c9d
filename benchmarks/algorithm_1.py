"""Algorithm 1 of Ballas et al. 2013 as written: reweighting around SciPy's L-BFGS, one class at a time."""

import numpy as np
from scipy.optimize import minimize


def objective(features, signs, weights, bias, width: int, p: float, penalty: float = 1.0) -> float:
    margins = (1 - signs * (features @ weights.astype(features.dtype) + bias)).clip(0).astype(float)
    norms = np.linalg.norm(weights.reshape(-1, width).astype(float), axis=1)
    return float(margins @ margins + penalty * (norms**p).sum())


def algorithm_1(features, signs, width: int, p: float, penalty: float = 1.0, tolerance: float = 1e-5):
    """Weights and bias. Groups are runs of `width` columns, and `signs` are 1 or -1."""
    values, costs, before = np.zeros(features.shape[1] + 1), np.ones(features.shape[1]), np.inf

    def bound(values):
        weights = values[:-1]
        margins = (1 - signs * (features @ weights.astype(features.dtype) + values[-1])).clip(0)
        pulls = -2 * margins * signs
        slope = np.append(
            pulls.astype(features.dtype) @ features + 2 * penalty * costs * weights, pulls.sum()
        )
        return margins @ margins + penalty * costs @ weights**2, slope

    while True:
        values = minimize(bound, values, jac=True, method="L-BFGS-B", options={"ftol": tolerance / 100}).x
        now = objective(features, signs, values[:-1], values[-1], width, p, penalty)
        if before - now < tolerance * now:
            return values[:-1], values[-1]
        squares = (values[:-1].reshape(-1, width) ** 2).sum(axis=1) + 1e-12
        costs, before = np.repeat(p / 2 * squares ** (p / 2 - 1), width), now
