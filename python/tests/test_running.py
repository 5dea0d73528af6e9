"""A fit shares the process: with signals, other threads, forks and the host's BLAS."""

import multiprocessing
import os
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl
from cofactor import ISM, NMF, CofactorWarning, SpatialCoclustering

NOISE = np.random.default_rng(0).random((2500, 200), np.float32)
GRID = np.indices((50, 50)).reshape(2, -1).T
ENDLESS = {
    "nmf": lambda **options: NMF(30, starts=200, tol=0, max_iter=2000, **options).fit(NOISE),
    "cocluster": lambda **options: SpatialCoclustering(
        30, 30, method="trifase", starts=100_000, **options
    ).fit(NOISE, coords=GRID),
}


def interrupt(fit, seconds):
    """The signal comes from another Python thread, which runs only if the fit frees the GIL."""
    timer = threading.Timer(seconds, os.kill, [os.getpid(), signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            fit()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("name", ENDLESS)
def test_ctrl_c_ends_a_fit(name, capsys):
    interrupt(ENDLESS[name], 0.3)
    assert capsys.readouterr().err == ""


def test_a_long_fit_shows_progress_and_clears_it(capsys):
    interrupt(lambda: ENDLESS["nmf"](verbose=True), 1.5)
    *shown, blank, end = capsys.readouterr().err.split("\r")
    assert shown[-1].strip().endswith(" s") and blank.isspace() and end == ""


def test_a_warning_may_be_made_an_error(table):
    model = NMF(2, clip_negative=True)
    with warnings.catch_warnings(action="error"), pytest.raises(CofactorWarning, match="negative"):
        model.fit(table - 1)
    assert not hasattr(model, "components_")


def test_threads_can_share_a_model(views):
    model = ISM(3).fit(views)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(model.transform, [views] * 16))
    assert all(answer.equals(answers[0]) for answer in answers)


def fit_noise(threads):
    return NMF(3, threads=threads, tol=0.01).fit_transform(NOISE)


def test_a_forked_child_gets_the_same_result():
    expected = fit_noise(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(fit_noise, [2]).get(60), expected)


def test_blas_gets_its_threads_back():
    with threadpoolctl.threadpool_limits(3, "blas"):
        before = threadpoolctl.threadpool_info()
        fit_noise(1)
        assert threadpoolctl.threadpool_info() == before
