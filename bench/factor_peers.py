"""Other programs' factorizations, at their default stopping rules, and a common measure of them."""

import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse
import tensorly.decomposition
from common import CPUS
from factor_inputs import Array
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

warnings.simplefilter("ignore", ConvergenceWarning)


@dataclass(frozen=True)
class Fit:
    seconds: float
    factors: list[Array]


def fastest(fit: Callable[[], list[Array]]) -> Fit:
    """Short fits are repeated."""
    runs: list[Fit] = []
    while sum(run.seconds for run in runs) < 0.3:
        started = time.perf_counter()
        factors = fit()
        runs.append(Fit(time.perf_counter() - started, factors))
    return min(runs, key=lambda run: run.seconds)


def scikit_learn(values: Array, rank: int, **options: str) -> Fit:
    model = NMF(rank, random_state=0, **options)
    return fastest(lambda: [model.fit_transform(values), model.components_.T])


def scikit_learn_kl(values: Array, rank: int) -> Fit:
    return scikit_learn(values, rank, solver="mu", beta_loss="kullback-leibler")


def rcppml(values: Array, rank: int) -> Fit:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if scipy.sparse.issparse(values):
            values.data.tofile(folder / "values")
            values.indices.astype(np.int32).tofile(folder / "indices")
            values.indptr.astype(np.int32).tofile(folder / "starts")
        else:
            values.tofile(folder / "values")
        script = Path(__file__).with_name("rcppml.R")
        command = ["Rscript", script, folder, *values.shape, rank, CPUS]
        seconds = float(subprocess.check_output(list(map(str, command))))
        parts = ("scores", "loadings")
        return Fit(seconds, [np.fromfile(folder / part).reshape(-1, rank) for part in parts])


def tensorly_fit(method: Callable[..., Array], values: Array, rank: int, **options: Array) -> Fit:
    def fit() -> list[Array]:
        weights, (first, *others) = method(values, rank, random_state=0, **options)
        return [first * weights, *others]

    return fastest(fit)


def tensorly_hals(values: Array, rank: int) -> Fit:
    return tensorly_fit(tensorly.decomposition.non_negative_parafac_hals, values, rank)


def tensorly_multiplicative(values: Array, rank: int) -> Fit:
    """The only one of its non-negative methods that takes a mask."""
    gaps = np.isnan(values)
    mask = (~gaps).astype(values.dtype) if gaps.any() else None
    filled = np.where(gaps, np.nanmean(values), values)
    return tensorly_fit(tensorly.decomposition.non_negative_parafac, filled, rank, mask=mask)


def relative_error(values: Array, factors: list[Array]) -> float:
    """Over the observed entries, in double."""
    scores, loadings, *others = (factor.astype(float) for factor in factors)
    for factor in others:
        loadings = (loadings[:, None] * factor).reshape(-1, factor.shape[1])
    if scipy.sparse.issparse(values):
        squares = np.square(values.data, dtype=float).sum()
        overlap = (values @ loadings * scores).sum()
        fitted = (scores.T @ scores * (loadings.T @ loadings)).sum()
        return float(np.sqrt(1 + (fitted - 2 * overlap) / squares))
    residual = squares = 0.0
    for first in range(0, len(values), 100):
        rows = values[first : first + 100].reshape(-1, len(loadings)).astype(float)
        residual += np.nansum((rows - scores[first : first + 100] @ loadings.T) ** 2)
        squares += np.nansum(rows**2)
    return float(np.sqrt(residual / squares))


def divergence(values: Array, factors: list[Array]) -> float:
    scores, loadings = (factor.astype(float) for factor in factors)
    entries = scipy.sparse.coo_matrix(values, dtype=float)
    fitted = np.einsum("ij,ij->i", scores[entries.row], loadings[entries.col])
    logs = entries.data @ np.log(entries.data / fitted.clip(np.finfo(np.float32).eps))
    return float(logs - entries.data.sum() + scores.sum(axis=0) @ loadings.sum(axis=0))
