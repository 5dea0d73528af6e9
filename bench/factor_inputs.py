"""The inputs of the factorization benchmarks. Generated ones are kept in the build folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
from common import BUILD, DATA

Array = Any  # dense or sparse
FOLDER = BUILD / "bench" / "factorization"


def pbmc3k_counts() -> Array:
    return scipy.io.mmread(DATA / "matrices/pbmc3k/matrix.mtx.gz").T.tocsr().astype(np.float32)


def pbmc3k() -> Array:
    """10,000 counts a cell, then log1p."""
    counts = pbmc3k_counts()
    return scipy.sparse.csr_matrix(counts.multiply(1e4 / counts.sum(axis=1))).log1p()


def digits() -> Array:
    """The six views joined, a signed one as its two parts, each feature over its maximum."""
    parts = []
    for name in ("fourier", "profile", "karhunen", "pixel", "zernike", "morphology"):
        view = pd.read_csv(DATA / f"multiview/digits/{name}.csv.gz", index_col=0).to_numpy(float)
        parts += [view] if view.min() >= 0 else [view.clip(0), (-view).clip(0)]
    joined = np.hstack(parts)
    return joined / joined.max(axis=0).clip(1e-300)


def leukemia() -> Array:
    return pd.read_csv(DATA / "matrices/leukemia.csv.gz", index_col=0).to_numpy(float)


def amino() -> Array:
    return np.load(DATA / "tensors/amino.npy").clip(0)


def il2_response() -> Array:
    return np.load(DATA / "tensors/il2_response.npy")


def large_sparse() -> Array:
    """100,000 x 20,000 at 3%: log1p of counts drawn from 40 programmes of unequal use."""
    random = np.random.default_rng(1)
    rows, columns, programmes, counts = 100_000, 20_000, 40, 72e6
    shares = 1 / np.arange(3, 3 + programmes)
    baseline = random.lognormal(0, 1, columns)
    row_lists, column_lists = [], []
    for share in shares / shares.sum():
        use = random.gamma(0.2, size=rows)
        genes = baseline * random.gamma(0.2, size=columns)
        drawn = random.poisson(use * counts * share / use.sum())
        row_lists.append(np.repeat(np.arange(rows, dtype=np.int32), drawn))
        pool = np.repeat(np.arange(columns), random.multinomial(drawn.sum(), genes / genes.sum()))
        column_lists.append(random.permutation(pool.astype(np.int32)))
    places = np.concatenate(row_lists), np.concatenate(column_lists)
    ones = np.ones(len(places[0]), np.float32)
    return scipy.sparse.csr_matrix((ones, places), (rows, columns)).log1p()


def planted(shape: tuple[int, ...], rank: int, seed: int) -> Array:
    """Factors of falling size, each entry then times noise of 30%."""
    random = np.random.default_rng(seed)
    first, *others = (random.gamma(0.5, size=(size, rank)).astype(np.float32) for size in shape)
    joint = 1 / np.sqrt(np.arange(1, rank + 1, dtype=np.float32))
    for factor in others:
        joint = joint[..., None, :] * factor
    values = first @ joint.reshape(-1, rank).T
    values *= np.abs(1 + np.float32(0.3) * random.standard_normal(values.shape, np.float32))
    return values.reshape(shape)


def with_gaps(values: Array) -> Array:
    return np.where(np.random.default_rng(2).random(values.shape) < 0.2, np.nan, values)


REAL: dict[str, Callable[[], Array]] = {
    "pbmc3k": pbmc3k,
    "pbmc3k_counts": pbmc3k_counts,
    "digits": digits,
    "digits_gaps": lambda: with_gaps(digits()),
    "leukemia": leukemia,
    "amino": amino,
    "il2_response": il2_response,
}
GENERATED: dict[str, Callable[[], Array]] = {
    "large_sparse": large_sparse,
    "large_dense": lambda: planted((50_000, 2_000), 80, 3),
    "large_narrow": lambda: planted((200_000, 200), 40, 4),
    "large_wide": lambda: planted((1_000, 50_000), 60, 6),
    "large_tensor": lambda: planted((300, 300, 300), 10, 5),
}


def is_available(name: str) -> bool:
    return name in GENERATED or DATA.is_dir()


def load(name: str) -> tuple[Array, Path]:
    """The values in float32, and a file of them that the program reads."""
    dense, sparse, text = (FOLDER / f"{name}.{suffix}" for suffix in ("npy", "npz", "mtx"))
    if not dense.exists() and not sparse.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        values = (REAL | GENERATED)[name]().astype(np.float32)
        if scipy.sparse.issparse(values):
            scipy.io.mmwrite(text, values)
            scipy.sparse.save_npz(sparse, values, compressed=False)
        else:
            np.save(dense, np.ascontiguousarray(values))
    return (np.load(dense), dense) if dense.exists() else (scipy.sparse.load_npz(sparse), text)
