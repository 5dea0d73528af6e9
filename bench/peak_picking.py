"""How many planted peaks `cofactor peaks` finds with its defaults, and how many false ones."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import cofactor, print_table
from mass_spectra import Design, centroid_spectra, found_and_false, profile_spectra
from pyimzml.ImzMLWriter import ImzMLWriter

SEEDS = range(11, 14)
CASES = {
    "Profile, 20 ppm drift": Design(),
    "Profile, 60 ppm drift": Design(drift=60),
    "Profile, 3 points per peak": Design(points_per_peak=3),
    "Profile, 15 points per peak": Design(points_per_peak=15),
    "Profile, 50 pixels": Design(pixels=50),
    "Profile, ion counts": Design(noise="counts"),
    "Profile, small values left out": Design(noise="suppressed"),
    "Centroid, 3 ppm drift": Design(drift=3),
}


def trial(design: Design, is_profile: bool) -> tuple[float, float]:
    mode = "continuous" if is_profile and design.noise != "suppressed" else "processed"
    spectra = profile_spectra(design) if is_profile else centroid_spectra(design)
    with tempfile.TemporaryDirectory() as scratch:
        path, folder = Path(scratch) / "a.imzML", Path(scratch) / "peaks"
        with ImzMLWriter(str(path), mode=mode) as writer:
            for i, (masses, values) in enumerate(spectra):
                writer.addSpectrum(masses, values, (i % 20 + 1, i // 20 + 1))
        cofactor("peaks", path, folder=folder)
        picked = np.loadtxt(folder / "peaks.csv", delimiter=",", skiprows=1, usecols=0)
    return found_and_false(design, picked)


def row(name: str) -> list[str]:
    trials = [trial(replace(CASES[name], seed=seed), name.startswith("Profile")) for seed in SEEDS]
    return [name, *(f"{share:.1%}" for share in np.mean(trials, axis=0))]


if __name__ == "__main__":
    print_table(
        f"150 peaks of 2 to 500 times the noise; the mean of {len(SEEDS)} images",
        ["Spectra", "Found", "False"],
        map(row, CASES),
    )
