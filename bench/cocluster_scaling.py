"""How co-clustering scales on simulated tissue: with pixels, with threads, and in memory."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import CPUS, cofactor, machine, print_table
from fitter import Fitter, Settings, fitter

FEATURES = 200
SWEEPS = 20
MODEL = {"modules": 8, "segments": 7}
TRIFASE = {**MODEL, "method": "trifase", "phi": 2, "starts": 1}
VARIANTS = {f"({steps})": {**TRIFASE, "steps": steps.split(",")} for steps in ["C,A", "C,C"]}


def tissue(pixels: int) -> Settings:
    return {"design": "tissue", "pixels": pixels, "features": FEATURES, "seed": 0}


def seconds_per_sweep(fit: Fitter, pixels: int, settings: Settings, repeats: int) -> float:
    capped = {**settings, "max_iterations": SWEEPS}
    return min(fit(tissue(pixels), capped, 0)["iteration_seconds"] for _ in range(repeats))


def sweep_rows(fit: Fitter, pixels: int, repeats: int) -> Iterator[list[str]]:
    for name, settings in VARIANTS.items():
        small = seconds_per_sweep(fit, pixels // 10, settings, 2 * repeats)
        large = seconds_per_sweep(fit, pixels, settings, repeats)
        yield [name, f"{1e3 * small:.1f} ms", f"{1e3 * large:.1f} ms", f"{large / small:.1f}×"]


def thread_rows(fit: Fitter, pixels: int, repeats: int) -> Iterator[list[str]]:
    works = [
        (f"{name}, {starts} start{'s' * (starts > 1)}", size, {**settings, "starts": starts})
        for size, starts in [(pixels // 100, 50), (pixels, 1)]
        for name, settings in VARIANTS.items()
    ]
    works.append(("default method", pixels // 10, {**MODEL, "method": "spatial"}))
    for name, size, settings in works:
        one, two = (
            min(fit(tissue(size), settings, threads)["seconds"] for _ in range(repeats))
            for threads in (1, 2)
        )
        yield [name, f"{size:,}", f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}×"]


def memory_rows(pixels: int) -> Iterator[list[str]]:
    calls = {"(C,A), 4 starts": "--method trifase --phi 2 --starts 4", "default method": ""}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        size = ["--pixels", pixels, "--features", FEATURES]
        cofactor("simulate", "tissue", *size, folder=folder / "tissue")
        for name, options in calls.items():
            process, summary = cofactor(
                *("cocluster", folder / "tissue/data.csv", *options.split()),
                *(f"--{option}={count}" for option, count in MODEL.items()),
                folder=folder / "fit",
            )
            yield [
                name,
                f"{summary['fit_seconds']:.1f} s",
                f"{process.seconds:.1f} s",
                f"{process.megabytes:,.0f} MB",
                f"{process.megabytes / (4e-6 * pixels * FEATURES):.2f}×",
            ]


def main() -> None:
    parts = ["sweeps", "threads", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pixels", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    pixels, parts = options.pixels, options.only or parts
    print(f"\nSimulated tissue with {FEATURES} features ({machine()})")
    with fitter() as fit:
        if "sweeps" in parts:
            header = ["Variant", f"{pixels // 10:,} pixels", f"{pixels:,} pixels", "Ratio"]
            print_table("Time per iteration", header, sweep_rows(fit, pixels, options.repeats))
        if "threads" in parts and CPUS > 1:
            header = ["Fit", "Pixels", "1 thread", "2 threads", "Gain"]
            print_table("Whole fits", header, thread_rows(fit, pixels, options.repeats))
    if "memory" in parts:
        header = ["Method", "Fit", "Process", "Peak memory", "Over the data as float32"]
        print_table(f"{pixels:,} pixels, from CSV to the folder", header, memory_rows(pixels))


if __name__ == "__main__":
    main()
