"""R*CNN's loss on frozen features, minimised by L-BFGS in a few principal components."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from actscope.core.boxes import Floats, Indices
from actscope.core.settings import Settings
from actscope.learning.context import choose_regions
from actscope.learning.heads import Link
from actscope.learning.losses import log_loss

_ITERATIONS = 40
_CURVATURE = 0.02  # a typical p(1 - p); it only sets the size of the first steps
_BIAS_PENALTY = 0.01  # keeps it finite for a class that a fold lacks


@dataclass(frozen=True)
class Objective:
    """Learned weights are (1 + d + e, C): the bias, then those of `primary`, then those of `context`."""

    link: Link
    settings: Settings
    goals: Floats  # (N, C)
    weights: Floats  # (N, C) or (N, 1)
    primary: Floats  # (N, 1 + d), starting with a column of ones
    offsets: Floats  # (N, C): what is known before training
    context: Floats  # (N, R, e)
    context_offsets: Floats  # (C, N, R), -inf for a region that is not eligible
    regions: Floats  # (N, R, 4)

    def rows(self, chosen: Indices) -> Objective:
        by_row = ("goals", "weights", "primary", "offsets", "context", "regions")
        parts = {name: getattr(self, name)[chosen] for name in by_row}
        return replace(self, context_offsets=self.context_offsets[:, chosen], **parts)

    def with_context_fixed(self) -> Objective:
        """A convex and much quicker problem, in which the regions' scores are not learned."""
        total = choose_regions(self.context_offsets, self.regions, self.settings)[1]
        return replace(
            self,
            offsets=self.offsets + total.T,
            context=self.context[:, :0, :0],
            context_offsets=self.context_offsets[..., :0],
        )

    def logits(self, learned: Floats) -> Floats:
        return self._forward(learned)[0]

    def minimise(self, penalty: float, start: Floats | None = None) -> Floats:
        """`start` may lack the context's weights."""
        mean_squares = np.square(self.context).sum(axis=(0, 1)) / max(1, self.context.shape[1])
        spreads = np.concatenate([np.square(self.primary).sum(axis=0), mean_squares])[:, None]
        penalties = np.full_like(spreads, penalty)
        penalties[0] = _BIAS_PENALTY
        steps = 1 / np.sqrt(_CURVATURE * spreads + penalties)

        def objective(flat: Floats) -> tuple[float, Floats]:
            learned = flat.reshape(len(steps), -1).astype(np.float32) * steps
            loss, gradient = self.loss(learned)
            decay = penalties * learned
            return loss + float((decay * learned).sum(dtype=float)) / 2, (
                (gradient + decay) * steps
            ).ravel().astype(float)

        first = np.zeros((len(steps), self.goals.shape[1]))
        if start is not None:
            first[: len(start)] = start / steps[: len(start)]
        options = {"maxiter": _ITERATIONS, "ftol": 1e-4, "maxcor": 6}
        best = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", options=options)
        return best.x.reshape(first.shape).astype(np.float32) * steps

    def loss(self, learned: Floats) -> tuple[float, Floats]:
        """With its gradient, which reaches the context's weights through the winning regions alone."""
        logits, winners = self._forward(learned)
        loss, slope = log_loss(self.link, logits, self.goals, self.weights)
        gradient = np.zeros_like(learned)
        gradient[: self.primary.shape[1]] = self.primary.T @ slope
        count, regions, width = self.context.shape
        for winner in winners:
            columns = (winner.clip(0) + regions * np.arange(count)).ravel()
            starts = count * np.arange(len(winner) + 1)
            picks = sparse.csr_array(
                ((slope.T * (winner >= 0)).ravel(), columns, starts), (len(winner), count * regions)
            )
            gradient[-width:] += (picks @ self.context.reshape(-1, width)).T
        return loss, gradient

    def _forward(self, learned: Floats) -> tuple[Floats, Indices]:
        of_primary, of_context = np.split(learned, [self.primary.shape[1]])
        logits = self.primary @ of_primary + self.offsets
        if not self.context.size:
            return logits, np.empty(0, np.intp)
        scores = (of_context.T @ self.context.reshape(-1, len(of_context)).T).reshape(
            self.context_offsets.shape
        )
        scores += self.context_offsets
        winners, total = choose_regions(scores, self.regions, self.settings)
        return logits + total.T, winners
