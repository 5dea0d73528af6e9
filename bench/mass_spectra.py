"""Simulated mass spectra with known peaks, for the imzML benchmark and tests."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Design:
    """Heights are in units of the noise's standard deviation, and drift is in ppm."""

    pixels: int = 400
    points: int = 30_000
    peaks: int = 150
    points_per_peak: float = 6  # at half height
    drift: float = 20
    heights: tuple[float, float] = (2, 500)
    baseline: float = 30
    noise: str = "normal"  # or "counts", or "suppressed" for small values left out
    seed: int = 0

    @property
    def axis(self) -> Array:
        return np.linspace(400**0.5, 1000**0.5, self.points) ** 2

    @property
    def places(self) -> Array:
        """Each peak's place on the axis, at least two widths from the next."""
        room = 2 * self.points_per_peak
        free = self.points - (self.peaks + 10) * room
        drawn = np.sort(np.random.default_rng(self.seed).uniform(0, free, self.peaks))
        return np.asarray(drawn + room * (5 + np.arange(self.peaks)), dtype=float)

    @property
    def masses(self) -> Array:
        return np.asarray(np.interp(self.places, np.arange(self.points), self.axis))

    def amounts(self) -> Array:
        """Pixels x peaks. Each peak is in some of four regions, which cover 5% to 50% of them."""
        random = np.random.default_rng([self.seed, 1])
        present = random.random((4, self.peaks)) < 0.5
        present[random.integers(4, size=self.peaks), np.arange(self.peaks)] = True
        regions = np.searchsorted([0.05, 0.2, 0.5], np.arange(self.pixels) / self.pixels, "right")
        low, high = np.log(self.heights)
        heights = np.exp(random.uniform(low, high, self.peaks))
        return np.asarray(
            present[regions] * heights * random.lognormal(0, 0.3, (self.pixels, self.peaks))
        )


def profile_spectra(design: Design) -> Iterator[tuple[Array, Array]]:
    random = np.random.default_rng([design.seed, 2])
    axis, masses, sigma = design.axis, design.masses, design.points_per_peak / 2.355
    near = np.arange(-int(5 * sigma) - 1, int(5 * sigma) + 2)
    floor = design.baseline * (np.exp(-(axis - 400) / 150) + 0.1 * np.sin(axis / 20) + 0.1)
    for amounts in design.amounts():
        shifted = masses * (1 + 1e-6 * design.drift * random.normal())
        places = np.interp(shifted, axis, np.arange(design.points))[:, None]
        points = np.clip(places.astype(int) + near, 0, design.points - 1)
        shapes = amounts[:, None] * np.exp(-0.5 * ((points - places) / sigma) ** 2)
        signal = np.bincount(points.ravel(), shapes.ravel(), design.points)
        if design.noise == "counts":
            yield axis, random.poisson(signal + floor / 10).astype(float)
        elif design.noise == "suppressed":
            values = signal + random.normal(size=design.points)
            kept = np.convolve(values > 3, np.ones(5), "same") > 0
            yield axis[kept], np.maximum(values[kept], 0)
        else:
            yield (
                axis,
                signal + floor * random.uniform(0.5, 1.5) + random.normal(size=design.points),
            )


def centroid_spectra(design: Design, strays: int = 300) -> Iterator[tuple[Array, Array]]:
    random = np.random.default_rng([design.seed, 3])
    planted = design.masses
    for amounts in design.amounts():
        errors = 1e-6 * design.drift * (random.normal() + random.normal(size=design.peaks) / 2)
        masses = np.append((planted * (1 + errors))[amounts > 0], random.uniform(400, 1000, strays))
        values = np.append(amounts[amounts > 0], 1 + random.exponential(1, strays))
        order = np.argsort(masses)
        yield masses[order], values[order]


def found_and_false(design: Design, picked: Array) -> tuple[float, float]:
    """The share of planted peaks with a pick within half a width, and of picks beyond those."""
    places = np.interp(picked, design.axis, np.arange(design.points))
    distances = np.abs(places[:, None] - design.places).min(axis=0)
    found = int((distances < design.points_per_peak / 2).sum())
    return found / design.peaks, 1 - found / len(picked)
