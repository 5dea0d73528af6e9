"""The default segmentation against scikit-learn's KMeans(n_init=10), with the same threads.

KMeans gets the preprocessed float32 matrix for free; our time includes the preprocessing.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, cofactor, machine, print_table
from sklearn.cluster import KMeans

REAL = {"mouse_bladder": 6, "barley_seed": 6, "dlpfc_151510": 7, "starmap_bz5": 4}
FEATURES = 200


def kmeans_seconds(table: Path, segments: int, repeats: int) -> tuple[float, tuple[int, ...]]:
    frame = pd.read_csv(table).select_dtypes("number").drop(columns=["x", "y"])
    values = np.ascontiguousarray(frame, dtype=np.float32)
    values = np.sqrt(values / np.maximum(values.sum(axis=1, keepdims=True), 1e-30))
    values = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-30)
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        KMeans(segments, n_init=10, random_state=0).fit(values)
        seconds.append(time.perf_counter() - started)
    return min(seconds), values.shape


def compare(name: str, table: Path, segments: int, folder: Path, repeats: int) -> list[str]:
    def ours(*counts: object) -> tuple[float, float, float]:
        runs = [
            cofactor("cocluster", table, *counts, folder=folder / "fit") for _ in range(repeats)
        ]
        return min((summary["fit_seconds"], run.seconds, run.megabytes) for run, summary in runs)

    fit, process, megabytes = ours("--segments", segments, "--modules", 10)
    auto = ours()[0]
    peer, (pixels, features) = kmeans_seconds(table, segments, repeats)
    return [
        f"{name}, {pixels:,} × {features}",
        *(f"{fit:.2f} s", f"{peer:.2f} s", f"{peer / fit:.1f}×"),
        *(f"{auto:.2f} s ({auto / fit:.1f} fits)", f"{process:.2f} s"),
        f"{megabytes:,.0f} MB ({megabytes / (4e-6 * pixels * features):.1f}×)",
    ]


def rows(folder: Path, sizes: list[int], real: bool) -> Iterator[list[str]]:
    for name, segments in REAL.items() if real else []:
        yield compare(name, DATA / "spatial" / f"{name}.csv.gz", segments, folder, 3)
    for pixels in sizes:
        size = ["--pixels", pixels, "--features", FEATURES]
        cofactor("simulate", "tissue", *size, folder=folder / "tissue")
        yield compare("tissue", folder / "tissue/data.csv", 7, folder, 1 + 2 * (pixels < 300_000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pixels", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--simulated-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        print_table(
            f"Given counts, then auto ({machine()})",
            ["Data", "Fit", "KMeans", "Gain", "Auto", "Process", "Peak memory (over the data)"],
            rows(Path(temporary), options.pixels, DATA.exists() and not options.simulated_only),
        )


if __name__ == "__main__":
    main()
