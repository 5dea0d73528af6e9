"""Time and peak memory of ISM and ILSM on three sparse views of 20,000 features."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from common import cofactor, machine, print_table
from scipy import sparse

FEATURES = 20_000
ENTRIES = 200  # drawn for each row
TYPES = 10


def write_view(path: Path, samples: int, view: int) -> int:
    """Counts as in single cells, where each type prefers its own features. Returns their bytes."""
    random = np.random.default_rng(view)
    shape = (samples, ENTRIES)
    features = (random.random(shape, dtype=np.float32) ** 2 * (FEATURES - 1)).astype(np.int32)
    own = features // TYPES * TYPES + np.arange(samples, dtype=np.int32)[:, None] % TYPES
    features = np.where(random.random(shape, dtype=np.float32) < 0.3, own, features)
    counts = random.geometric(0.5, shape).astype(np.float32)
    starts = np.arange(samples + 1) * ENTRIES
    matrix = sparse.csr_matrix((counts.ravel(), features.ravel(), starts), (samples, FEATURES))
    matrix.sum_duplicates()
    kept = np.arange(samples * view // 10, samples)  # later views lack the first samples
    matrix = matrix[kept]
    with h5py.File(path, "w") as file:
        group = file.create_group("X")
        group.attrs.update({"encoding-type": "csr_matrix", "shape": matrix.shape})
        for name in ("data", "indices", "indptr"):
            group[name] = getattr(matrix, name)
        for axis, names in (("obs", kept), ("var", np.arange(FEATURES))):
            file.create_group(axis).attrs["_index"] = "_index"
            file[axis]["_index"] = names.astype("S")
    return int(matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes)


def rows(folder: Path) -> Iterator[list[str]]:
    for samples in (25_000, 50_000, 100_000):
        paths = [folder / f"view{view}.h5ad" for view in range(3)]
        size = sum(write_view(path, samples, view) for view, path in enumerate(paths)) / 1e6
        for method in ("ism", "ilsm"):
            process, summary = cofactor(method, *paths, "--rank", TYPES, folder=folder / "out")
            yield [
                f"{samples:,}",
                method,
                f"{summary['fit_seconds']:.2f} s",
                f"{process.seconds:.2f} s",
                f"{size:.0f} MB",
                f"{process.megabytes:.0f} MB ({process.megabytes / size:.2f}x)",
            ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            f"Three sparse views of {FEATURES:,} features at rank {TYPES}; {machine()}",
            ["Samples", "Method", "Fit", "Whole run", "Data", "Peak memory"],
            rows(Path(scratch)),
        )
