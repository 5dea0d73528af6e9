"""scikit-learn's PCA, mvlearn's MVMDS and mofapy2, each timed without its reading of the input."""

import contextlib
import importlib.util
import io
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
from mofapy2.run.entry_point import entry_point
from sklearn.decomposition import PCA

Array = Any


@dataclass(frozen=True)
class Fit:
    seconds: float
    scores: Array
    iterations: int = 0
    bound: float = float("nan")


def fastest(fit: Callable[[], Array]) -> Fit:
    """Short fits are repeated."""
    runs: list[Fit] = []
    while sum(run.seconds for run in runs) < 0.5:
        started = time.perf_counter()
        scores = fit()
        runs.append(Fit(time.perf_counter() - started, scores))
    return min(runs, key=lambda run: run.seconds)


def pca_solvers(values: Array) -> list[str]:
    """Those that take such data, and that are not hopeless at its size."""
    solvers = ["arpack"] if scipy.sparse.issparse(values) else ["arpack", "randomized"]
    if values.shape[1] <= 2_000:
        solvers.append("covariance_eigh")
    if values.shape[0] * values.shape[1] <= 2_000_000:
        solvers.append("full")
    return solvers


def pca(values: Array, rank: int, solver: str) -> Fit:
    """SciPy squares ARPACK's tolerance, which makes it cofactor's."""
    model = PCA(rank, svd_solver=solver, tol=1e-2, random_state=0)
    return fastest(lambda: model.fit_transform(values))


def mvmds(views: list[Array], rank: int) -> Fit:
    if not importlib.util.find_spec("mvlearn"):
        # It pins a matplotlib that no longer builds, and works with the current one.
        subprocess.check_call([sys.executable, "-m", "pip", "install", "--no-deps", "mvlearn"])
    from mvlearn.embed import MVMDS

    return fastest(lambda: MVMDS(n_components=rank).fit_transform(views))


def mofa(
    views: list[Array], likelihoods: list[str], start: Array, spike_slab: bool, iterations: int = 0
) -> Fit:
    """To its own stop or, at its fastest, for so many iterations in float32 without the bound.

    Its own approximate principal components are timed, and then replaced by those of `start`.
    """
    start = 2 * (start - start.min(axis=0)) / np.ptp(start, axis=0) - 1
    with contextlib.redirect_stdout(io.StringIO()):
        peer = entry_point()
        peer.set_data_options(use_float32=iterations > 0)
        peer.set_data_matrix([[view.copy()] for view in views], likelihoods=likelihoods)
        peer.set_model_options(factors=10, spikeslab_weights=spike_slab, ard_factors=False)
        stop = {"iter": iterations + 1, "startELBO": iterations + 1} if iterations else {}
        peer.set_train_options(freqELBO=1, seed=1, quiet=True, **stop)
        started = time.perf_counter()
        peer.build()
        scores = peer.model.nodes["Z"]
        scores.Q.params["mean"][:] = start
        scores.updateExpectations()
        peer.run()
        seconds = time.perf_counter() - started
    done = iterations or len(peer.model.train_stats["elbo"])
    return Fit(seconds, scores.getExpectation(), done, peer.model.calculateELBO()["total"])
