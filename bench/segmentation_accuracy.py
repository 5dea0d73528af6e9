"""The default segmentation against known labels, beside k-means on the same preprocessed data."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from statistics import fmean, median

import numpy as np
from common import DATA, cofactor, print_table, score
from fitter import Fitter, Settings, fitter
from sklearn.metrics import adjusted_rand_score

SPATIAL = DATA / "spatial"
TRUE_SEGMENTS = {"starmap_bz5": 4, "starmap_bz9": 4, "dlpfc_151510": 7}
SEEDS = range(5)


def segments_of(folder: Path) -> np.ndarray:
    return np.loadtxt(folder / "segments.csv", delimiter=",", skiprows=1, usecols=2)


def real_row(name: str, segments: int, folder: Path) -> list[str]:
    def fit(seed: int, *options: object) -> float:
        table = SPATIAL / f"{name}.csv.gz"
        cofactor(
            "cocluster", table, "--segments", segments, "--seed", seed, *options, folder=folder
        )
        return float(score(folder, SPATIAL / f"{name}.labels.csv")["ari"])

    kmeans = median(fit(seed, "--method", "kmeans", "--modules", 10) for seed in SEEDS)
    scores, maps = zip(*((fit(seed), segments_of(folder)) for seed in SEEDS), strict=True)
    pairs = [adjusted_rand_score(*pair) for pair in combinations(maps, 2)]
    spread = f"{median(scores):.3f} ({min(scores):.2f}–{max(scores):.2f})"
    return [name, f"{kmeans:.2f}", spread, f"{median(pairs):.2f} (least {min(pairs):.2f})"]


def chosen_counts(folder: Path) -> Iterator[list[str]]:
    for name in [*TRUE_SEGMENTS, "mouse_bladder", "barley_seed"]:
        table = SPATIAL / f"{name}.csv.gz"
        fits = [cofactor("cocluster", table, "--seed", seed, folder=folder)[1] for seed in SEEDS]
        yield [name, *(" ".join(str(fit[key]) for fit in fits) for key in ["segments", "modules"])]


def simulated_rows(fit: Fitter, sets: int) -> Iterator[list[str]]:
    def fits(signal: float, settings: Settings) -> list[dict[str, float]]:
        image = {"design": "paper", "pixels": 1000, "features": 90, "signal": signal}
        return [fit({**image, "seed": seed}, settings, 1) for seed in range(1, sets + 1)]

    for method in ["kmeans", "spatial"]:
        weak = fits(0.3, {"method": method, "modules": 3, "segments": 4})
        means = (fmean(each[key] for each in weak) for key in ["feature_ari", "pixel_ari"])
        yield [f"μ × 0.3, {method}: mean ARI", " / ".join(f"{mean:.3f}" for mean in means)]
    for name, signal in [("The paper's design", 1), ("Pure correlated noise", 0)]:
        found = fits(signal, {"method": "spatial", "modules": 0, "segments": 0})
        counts = Counter((each["modules"], each["segments"]) for each in found).most_common()
        yield [f"{name}: auto chooses", ", ".join(f"{pair} in {n}" for pair, n in counts)]


def main() -> None:
    parts = ["real", "counts", "simulated"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=30)
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    parts = options.only or (parts if SPATIAL.exists() else ["simulated"])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "fit"
        if "real" in parts:
            print_table(
                "ARI with the true number of segments, median of 5 seeds",
                ["Data", "k-means", "Default (range)", "Between seeds"],
                (real_row(name, count, folder) for name, count in TRUE_SEGMENTS.items()),
            )
        if "counts" in parts:
            header = ["Data", "Segments", "Modules"]
            print_table("What auto chooses, by seed", header, chosen_counts(folder))
    if "simulated" in parts:
        with fitter() as fit:
            title = f"{options.sets} simulated sets of 90 × 1000; pairs are features, then pixels"
            print_table(title, ["Case", "Result"], simulated_rows(fit, options.sets))


if __name__ == "__main__":
    main()
