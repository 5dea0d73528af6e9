"""Fit the views in an .npz file with adilsm: VIEWS OUTPUT EMBEDDING RANK SOLVER."""

import sys
import time
import types

import numpy as np

# adilsm asks pkg_resources for its own version, and that refuses any SciPy but the pinned one.
stand_in = sys.modules["pkg_resources"] = types.ModuleType("pkg_resources")
vars(stand_in)["require"] = lambda name: [types.SimpleNamespace(version="0.0.12")]

from adilsm import adilsm  # noqa: E402

source, target, embedding, rank, solver = sys.argv[1:]
views = list(np.load(source).values())
started = time.perf_counter()
fit = adilsm.ism(
    views, int(embedding), int(rank), norm_columns=0, use_scikit_NMF=solver == "scikit-learn"
)
seconds = time.perf_counter() - started
joined = np.hstack(views)
residuals = joined - fit["W"] @ np.vstack(fit["HV_SPARSE"]).T
error = np.linalg.norm(residuals) / np.linalg.norm(joined)
np.savez(target, scores=fit["W"], seconds=seconds, error=error)
