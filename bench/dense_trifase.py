"""TRIFASE as its supplement states it, in plain NumPy with a dense precision: the baseline.

X is features x pixels, F and G are one-hot, and the loss is
tr[(X - F mu G') P (X - F mu G')'] / tau + n p log tau + n log |Ker|, with P = Ker^-1.
What does not depend on the labels is computed once for all starts.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

Matrix = NDArray[np.float64]
Labels = NDArray[np.int64]

MAX_ITERATIONS = 200
EXACT_SWEEPS = 3
RIDGE = 1e-8


@dataclass(frozen=True)
class Fit:
    loss: float
    module_of: Labels
    segment_of: Labels


def nearest(items: Matrix, centres: Matrix) -> Labels:
    return np.asarray(np.argmin((centres**2).sum(axis=1) - 2 * items @ centres.T, axis=1))


class DenseTrifase:
    def __init__(self, x: Matrix, coordinates: Matrix, phi: float) -> None:
        factor = cholesky(np.exp(-cdist(coordinates, coordinates) / phi), lower=True)
        self.log_determinant = 2 * float(np.log(np.diag(factor)).sum())
        self.whitener = solve_triangular(factor, np.eye(len(factor)), lower=True)
        self.precision = self.whitener.T @ self.whitener
        self.x = x
        self.white_x = x @ self.whitener.T

    def exact_pixel_step(self, f: Matrix, mu: Matrix, segment_of: Labels) -> Labels:
        """Supplement 2.3: each pixel in turn takes the segment of least l_jr."""
        p = self.precision
        q = p @ (self.x.T @ f @ mu)
        w = mu.T @ f.T @ f @ mu
        one_hot = np.eye(len(w))
        g = one_hot[segment_of]
        for _ in range(EXACT_SWEEPS):
            for j in range(len(g)):
                g[j] = 0
                g[j] = one_hot[np.argmin(2 * (p[j] @ g @ w - q[j]) + p[j, j] * w.diagonal())]
        return np.asarray(g.argmax(axis=1))

    def start(self, modules: int, segments: int, exact: bool, random: np.random.Generator) -> Fit:
        n, p = len(self.x), len(self.precision)
        module_of: Labels = random.integers(modules, size=(n,))
        segment_of: Labels = random.integers(segments, size=(p,))
        best = Fit(np.inf, module_of, segment_of)
        for _ in range(MAX_ITERATIONS):
            f = np.eye(modules)[module_of]
            white_g = self.whitener @ np.eye(segments)[segment_of]
            mu = (
                np.linalg.inv(f.T @ f + RIDGE * np.eye(modules))
                @ (f.T @ self.white_x @ white_g)
                @ np.linalg.inv(white_g.T @ white_g + RIDGE * np.eye(segments))
            )
            white_means = mu @ white_g.T
            tau = float(((self.white_x - white_means[module_of]) ** 2).mean())
            loss = n * p * (1 + np.log(tau)) + n * self.log_determinant
            if loss < best.loss:
                best = Fit(loss, module_of, segment_of)
            new_modules = nearest(self.white_x, white_means)
            f = np.eye(modules)[new_modules]
            if exact:
                new_segments = self.exact_pixel_step(f, mu, segment_of)
            else:
                new_segments = nearest(self.x.T, (f @ mu).T)
            if (new_modules == module_of).all() and (new_segments == segment_of).all():
                break
            module_of, segment_of = new_modules, new_segments
        return best
