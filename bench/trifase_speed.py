"""TRIFASE against a plain NumPy version of the published algorithm, with the same threads."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import DATA, cofactor, machine, print_table
from dense_trifase import DenseTrifase

BLADDER = DATA / "spatial" / "mouse_bladder.csv.gz"


@dataclass(frozen=True)
class Work:
    name: str
    table: Path
    modules: int
    segments: int
    phi: float
    steps: str
    starts: int
    baseline_starts: int


def simulated(folder: Path, pixels: int, steps: str, starts: int) -> Work:
    cofactor("simulate", "paper", "--pixels", pixels, folder=folder / "paper")
    return Work(f"90 × {pixels}", folder / "paper/data.csv", 3, 4, 10, steps, starts, starts)


def bladder_crop(folder: Path) -> Path:
    """The middle 100 x 65 pixels, log-transformed and standardized."""
    table = np.loadtxt(BLADDER, delimiter=",", skiprows=1)
    offsets = table[:, :2] - table[:, :2].min(axis=0) - [80, 34]
    table = table[((offsets >= 0) & (offsets < [100, 65])).all(axis=1)]
    values = np.log1p(table[:, 2:])
    table[:, 2:] = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)
    header = ",".join(["x", "y", *(f"peak{j}" for j in range(values.shape[1]))])
    np.savetxt(folder / "crop.csv", table, fmt="%.7g", delimiter=",", header=header, comments="")
    return folder / "crop.csv"


def works(folder: Path, large_starts: int) -> Iterator[Work]:
    yield simulated(folder, 100, "C,A", 50)
    yield simulated(folder, 1000, "C,A", 50)
    yield simulated(folder, 1000, "C,C", 1)
    if BLADDER.exists():
        yield Work("79 × 6500", bladder_crop(folder), 10, 5, 2, "C,A", 50, large_starts)
    else:
        print(f"| 79 × 6500: skipped, for want of {BLADDER} |")


def run_baseline(work: Work) -> tuple[float, float]:
    """Seconds, scaled up to the work's number of starts, and the least loss."""
    table = np.loadtxt(work.table, delimiter=",", skiprows=1)
    random = np.random.default_rng(0)
    started = time.perf_counter()
    model = DenseTrifase(np.ascontiguousarray(table[:, 2:].T), table[:, :2], work.phi)
    prepared = time.perf_counter()
    loss = min(
        model.start(work.modules, work.segments, work.steps == "C,C", random).loss
        for _ in range(work.baseline_starts)
    )
    per_start = (time.perf_counter() - prepared) / work.baseline_starts
    return prepared - started + per_start * work.starts, loss


def compare(work: Work, folder: Path) -> list[str]:
    call = [
        *("cocluster", work.table, "--method", "trifase", "--raw", "--steps", work.steps),
        *("--modules", work.modules, "--segments", work.segments),
        *("--phi", work.phi, "--starts", work.starts),
    ]
    runs = [cofactor(*call, folder=folder / "fit") for _ in range(5)]
    process, summary = min(runs, key=lambda run: run[0].seconds)
    seconds, loss = run_baseline(work)
    scaled = f" (from {work.baseline_starts} starts)" * (work.baseline_starts < work.starts)
    return [
        f"{work.name}, ({work.steps}), {work.starts} start{'s' * (work.starts > 1)}",
        f"{summary['fit_seconds']:.3f} s",
        f"{process.seconds:.3f} s",
        f"{process.megabytes:.0f} MB",
        f"{seconds:.2f} s{scaled}",
        f"{seconds / summary['fit_seconds']:.0f}×",
        f"{summary['objective']:.1f}",
        f"{loss:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--large-starts", type=int, default=50, help="the baseline's starts on the largest work"
    )
    large_starts = parser.parse_args().large_starts
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        print_table(
            f"TRIFASE, features × pixels ({machine()})",
            ["Work", "Fit", "Process", "Memory", "NumPy fit", "Gain", "Loss", "NumPy loss"],
            (compare(work, folder) for work in works(folder, large_starts)),
        )


if __name__ == "__main__":
    main()
