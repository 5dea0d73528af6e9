"""What a fit costs through Python and through R, beside the same fit through the C interface."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import BUILD, ROOT, machine, print_table
from scipy import sparse

sys.path.insert(0, str(BUILD / "python"))
import cofactor  # noqa: E402

SECONDS = 0.7  # for each figure, and at least three fits
R_LIBRARY = BUILD / "r-library"
DENSITY = 0.06
# Model, rank or number of clusters, rows, the tables' widths, and how they are stored. C always
# gets sparse data as compressed rows, since it takes no others.
CASES = [
    ("nmf", 3, 100, [50], "dense"),
    ("nmf", 4, 40, [5000], "dense"),
    ("nmf", 10, 50_000, [1000], "dense"),
    ("nmf", 10, 3000, [14_000], "csr"),
    ("nmf", 10, 3000, [14_000], "csc"),
    ("ism", 3, 40, [120, 20], "dense"),
    ("ism", 8, 30_000, [300, 100], "dense"),
    ("cocluster", 4, 400, [50], "dense"),
    ("cocluster", 7, 200_000, [100], "dense"),
]


def make_tables(model: str, count: int, rows: int, widths: list[int], storage: str) -> list[Any]:
    if model == "cocluster":
        image = cofactor.simulate("tissue", pixels=rows, features=widths[0]).data.to_numpy("f4")
        return [image[:, 2:].copy(), image[:, :2].copy()]
    rng = np.random.default_rng(0)
    scores = rng.gamma(0.5, size=(rows, count))
    means = (scores @ rng.gamma(0.5, size=(count, width)) for width in widths)
    if storage != "dense":
        return [rng.poisson(mean * DENSITY / mean.mean()).astype("f4") for mean in means]
    return [(mean * rng.exponential(size=mean.shape)).astype("f4") for mean in means]


def time_python(model: str, count: int, tables: list[Any]) -> float:
    times: list[float] = []
    end = time.perf_counter() + SECONDS
    while len(times) < 3 or time.perf_counter() < end:
        started = time.perf_counter()
        if model == "cocluster":
            cofactor.SpatialCoclustering(count, count).fit_predict(tables[0], coords=tables[1])
        elif model == "nmf":
            cofactor.NMF(count).fit_transform(tables[0])
        else:
            cofactor.ISM(count).fit_transform(tables)
        times.append(time.perf_counter() - started)
    return min(times)


def time_program(*command: object) -> float:
    environment = {**os.environ, "R_LIBS": str(R_LIBRARY)}
    return float(subprocess.check_output(list(map(str, command)), env=environment))


def named(table: Any) -> Any:
    rows, columns = (range(size) for size in table.shape)
    return pd.DataFrame(table, [f"row{i}" for i in rows], [f"column{j}" for j in columns])


def beside(seconds: float, base: float) -> str:
    extra = f"{seconds / base - 1:+.0%}" if base > 0.01 else f"{1000 * (seconds - base):+.2f} ms"
    return f"{1000 * seconds:.3g} ({extra})"


def measure_cases(folder: Path) -> Iterator[list[str]]:
    for model, count, rows, widths, storage in CASES:
        tables = make_tables(model, count, rows, widths, storage)
        files = [folder / f"{i}.npy" for i in range(len(tables))]
        for file, table in zip(files, tables, strict=True):
            np.save(file, table)
        fit, is_dense = [model, count, SECONDS], storage == "dense"
        driver = BUILD / "bench_binding_overhead"
        narrow = time_program(driver, *fit, "float32", storage, *files)
        arrays = tables if is_dense else [sparse.csr_array(t).asformat(storage) for t in tables]
        python = time_python(model, count, arrays)
        frames = time_python(model, count, list(map(named, tables))) if is_dense else None
        wide = time_program(driver, *fit, "float64", storage, *files)
        r = time_program("Rscript", ROOT / "bench/binding_overhead.R", *fit, storage, *files)
        shape = f"{rows:,} × " + " + ".join(f"{width:,}" for width in widths)
        yield [
            f"`{model}`, {shape}" + ("" if is_dense else f", {storage.upper()}"),
            f"{1000 * narrow:.3g}",
            beside(python, narrow),
            beside(frames, narrow) if frames else "",
            f"{1000 * wide:.3g}",
            beside(r, wide),
        ]


def main() -> None:
    warnings.simplefilter("ignore", cofactor.CofactorWarning)
    if "--installed" not in sys.argv:
        R_LIBRARY.mkdir(exist_ok=True)
        subprocess.run(["R", "CMD", "INSTALL", "-l", R_LIBRARY, ROOT / "r"], check=True, stdout=2)
    header = [
        "Fit",
        "C, float32",
        "Python array",
        "Python frame",
        "C, as R's data",
        "R, with names",
    ]
    with tempfile.TemporaryDirectory() as folder:
        print_table(f"Milliseconds per fit on {machine()}", header, measure_cases(Path(folder)))


if __name__ == "__main__":
    main()
