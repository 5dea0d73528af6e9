"""`cofactor info` as a whole process, against the usual reader inside a running Python.

Arguments pick the files by name. They are made once, in build/bench-data.
"""

import json
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.io
from common import BUILD, PROGRAM, machine, measure, print_table
from scipy import sparse

FOLDER = BUILD / "bench-data"


def intensities() -> Any:
    values = np.random.default_rng(0).lognormal(3, 2, (100_000, 200)).astype(np.float32)
    return pd.DataFrame(values, columns=[f"{400 + 2.5 * i:.4f}" for i in range(200)])


def counts() -> Any:
    random = np.random.default_rng(0)
    columns = random.integers(1, 30, (20_000, 1000)).cumsum(axis=1, dtype=np.int32)
    values = random.geometric(0.5, columns.size).astype(np.float32)
    return sparse.csr_matrix((values, columns.ravel(), np.arange(20_001) * 1000))


def write_tenx(path: Path) -> None:
    matrix = counts()
    names = [np.arange(count).astype("S18") for count in matrix.shape]
    parts = {"data": matrix.data.astype(np.int32), "indices": matrix.indices.astype(np.int64)}
    parts |= {"indptr": matrix.indptr, "shape": np.array(matrix.shape[::-1])}
    with h5py.File(path, "w") as file:
        for name, values in (parts | {"barcodes": names[0], "features/name": names[1]}).items():
            chunks = (min(len(values), 80_000),)
            options = {"chunks": chunks, "compression": "gzip", "shuffle": True}
            file.create_dataset(f"matrix/{name}", data=values, **options)


def read_tenx(path: Path) -> Any:
    with h5py.File(path) as file:
        parts = tuple(file[f"matrix/{name}"][:] for name in ("data", "indices", "indptr"))
        return sparse.csr_matrix(parts, file["matrix/shape"][:][::-1])


Reader = Callable[[Path], Any]
PANDAS: dict[str, Reader] = {
    "pandas": lambda path: pd.read_csv(path, dtype=np.float32).to_numpy(),
    "pandas with pyarrow": lambda path: pd.read_csv(path, engine="pyarrow").to_numpy(),
}
ANNDATA: dict[str, Reader] = {"anndata": lambda path: anndata.read_h5ad(path).X}
FILES: dict[str, tuple[Callable[[Path], object], dict[str, Reader]]] = {
    "table.csv": (lambda path: intensities().to_csv(path, index=False), PANDAS),
    "table.csv.gz": (lambda path: intensities()[:25_000].to_csv(path, index=False), PANDAS),
    "dense.h5ad": (lambda path: anndata.AnnData(intensities().values).write(path), ANNDATA),
    "sparse.h5ad": (lambda path: anndata.AnnData(counts()).write(path), ANNDATA),
    "gzip.h5ad": (lambda path: anndata.AnnData(counts()).write(path, compression="gzip"), ANNDATA),
    "10x.h5": (write_tenx, {"h5py and SciPy": read_tenx}),
    "counts.mtx": (
        lambda path: scipy.io.mmwrite(path, counts().astype(int)),
        {"SciPy": lambda path: scipy.io.mmread(path).tocsr()},
    ),
}


def prepared(name: str) -> Path:
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        FILES[name][0](path)
    return path


def compare(name: str) -> list[str]:
    path = prepared(name)
    ours = measure([PROGRAM, "info", path, "--json", "--quiet"], repeats=3)
    peers = []
    for peer, read in FILES[name][1].items():
        assert np.isclose(read(path).astype(float).sum(), json.loads(ours.output)["sum"])
        seconds = min(timeit.repeat(partial(read, path), number=1, repeat=2))
        peers.append(f"{peer} {seconds:.3f} s ({seconds / ours.seconds:.1f}x)")
    size = f"{path.stat().st_size / 1e6:.0f} MB"
    return [name, size, f"{ours.seconds:.3f} s", f"{ours.megabytes:.0f} MB", "; ".join(peers)]


if __name__ == "__main__":
    print_table(
        f"Reading a cached file ({machine()})",
        ["File", "Size", "cofactor", "Memory", "Peer"],
        map(compare, sys.argv[1:] or FILES),
    )
