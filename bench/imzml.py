"""Peak extraction from imzML files of over 2 GB, against the same sums with pyimzML and NumPy.

Arguments pick the files: profile, centroid. They are made once, in build/bench-data.
"""

import shutil
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from common import BUILD, CPUS, cofactor, machine, print_table
from mass_spectra import Array, Design, centroid_spectra, profile_spectra
from pyimzml.ImzMLParser import ImzMLParser
from pyimzml.ImzMLWriter import ImzMLWriter

FOLDER = BUILD / "bench-data"
DESIGNS = {
    "profile": Design(pixels=100, points=30_000, peaks=200),
    "centroid": Design(pixels=60_000, points=300_000, peaks=200, drift=2),
}
PIXELS = {"profile": 18_000, "centroid": 60_000}
TOLERANCES = {"profile": 100, "centroid": 10}


def image(kind: str) -> Path:
    path = FOLDER / f"{kind}.imzML"
    if not path.with_suffix(".csv").exists():
        FOLDER.mkdir(exist_ok=True)
        design, is_profile = DESIGNS[kind], kind == "profile"
        spectra = cycle(profile_spectra(design)) if is_profile else centroid_spectra(design, 2900)
        mode = "continuous" if is_profile else "processed"
        with ImzMLWriter(str(path), mode=mode, spec_type=kind) as writer:
            for i, (masses, values) in enumerate(islice(spectra, PIXELS[kind])):
                writer.addSpectrum(masses, values, (i % 200 + 1, i // 200 + 1))
        np.savetxt(path.with_suffix(".csv"), design.masses, fmt="%.4f")
    return path


def with_pyimzml(path: Path, kind: str) -> tuple[float, Array]:
    """One pass with vectorised sums, which is far faster than pyimzML's own getionimage()."""
    started = time.perf_counter()
    masses = np.loadtxt(path.with_suffix(".csv"))
    bounds = np.outer(masses, 1 + TOLERANCES[kind] * np.array([-1e-6, 1e-6])).ravel()
    with ImzMLParser(str(path), parse_lib="lxml") as parser:
        table = np.empty((len(parser.coordinates), len(masses)))
        for i, row in enumerate(table):
            axis, values = parser.getspectrum(i)
            if i == 0 or kind == "centroid":
                ends = np.searchsorted(axis, bounds)
                starts, filled = np.minimum(ends, len(axis) - 1), ends[::2] < ends[1::2]
            row[:] = np.add.reduceat(values, starts)[::2] * filled
    return time.perf_counter() - started, table


def compare(kind: str) -> list[str]:
    path, folder = image(kind), FOLDER / "peaks"
    listed = ["--peak-list", path.with_suffix(".csv"), "--ppm", TOLERANCES[kind]]
    picking, _ = cofactor("peaks", path, folder=folder, repeats=2)
    _, alone = cofactor("peaks", path, *listed, "--threads", 1, folder=folder, repeats=2)
    ours, summary = cofactor("peaks", path, *listed, folder=folder, repeats=3)
    seconds, expected = with_pyimzml(path, kind)
    table = np.loadtxt(folder / "data.csv", delimiter=",", skiprows=1, max_rows=500)[:, 2:]
    shutil.rmtree(folder)
    assert np.isclose(table, expected[:500], rtol=1e-4, atol=1e-3).mean() > 0.999
    times = alone["fit_seconds"], summary["fit_seconds"], ours.seconds
    return [
        f"{kind}, {PIXELS[kind]:,} pixels, {path.with_suffix('.ibd').stat().st_size / 1e9:.1f} GB",
        f"{seconds:.2f} s",
        *(f"{own:.2f} s ({seconds / own:.1f}x)" for own in times),
        f"{picking.seconds:.2f} s",
        f"{ours.megabytes:.0f} MB",
    ]


if __name__ == "__main__":
    print_table(
        f"200 listed peaks from a cached file to a table in memory ({machine()})",
        ["File", "pyimzML", "1 thread", f"{CPUS} threads", "And CSV", "And picking", "Memory"],
        map(compare, sys.argv[1:] or DESIGNS),
    )
