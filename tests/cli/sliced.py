"""What the tests of slices share."""

import json

import anndata
import numpy as np
import pandas as pd

FIT_FILES = ["scores.csv", "loadings.csv", "factors.csv", "convergence.csv", "preprocessing.csv"]


def planted(rows, columns, rank=4, zeros=0.0, seed=0):
    random = np.random.default_rng(seed)
    values = random.gamma(0.7, size=(rows, rank)) @ random.gamma(0.7, size=(rank, columns))
    values *= random.lognormal(0, 0.1, values.shape) * (random.random(values.shape) >= zeros)
    return values.astype(np.float32)


def write_h5ad(path, values, first=0, **options):
    rows, columns = values.shape
    made = anndata.AnnData(values)
    made.obs_names = [f"c{i}" for i in range(first, first + rows)]
    made.var_names = [f"g{i}" for i in range(columns)]
    made.obsm["spatial"] = np.column_stack(np.divmod(np.arange(first, first + rows), 7))
    made.write_h5ad(path, **options)


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def factors(path):
    return pd.read_csv(path, float_precision="round_trip").filter(regex=r"^factor\d").to_numpy()


def true_error(folder, values):
    fit = factors(folder / "scores.csv") @ factors(folder / "loadings.csv").T
    return np.sqrt(np.nansum((values - fit) ** 2) / np.nansum(np.square(values, dtype=float)))


def assert_identical(first, second):
    """Every digit, but not the name of the input."""
    for name in FIT_FILES:
        tables = [pd.read_csv(folder / name, dtype=str) for folder in (first, second)]
        one, other = (table.drop(columns="view", errors="ignore") for table in tables)
        pd.testing.assert_frame_equal(one, other)
