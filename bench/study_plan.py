"""The fits of the simulation study in the supplement of the TRIFASE paper."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from fitter import Settings

VARIANTS = ["C,A", "S,A", "C,C", "C,S", "S,C", "S,S"]
RIVALS = ["fnmtf", "kmeans"]
PIXELS = [100, 1000]
CLUSTERS = list(product([3, 6, 9], [4, 8, 12]))
# By whether the noise is independent; the rivals have no phi.
PHIS = {False: [0.1, 10.0, 20.0], True: [0.001, 0.1, 10.0]}
TRUE_PHI = {False: 10.0, True: 0.001}
TRUE_TAU = 3
STARTS = 50

# Figure 5 of the supplement.
SIZES = list(product([150, 750, 1500], [200, 1000, 2000]))
SIZE_CLUSTERS = list(product([3, 9], [4, 12]))


class Cell(NamedTuple):
    """One configuration, which is fitted to every data set."""

    independent: bool
    pixels: int
    method: str
    phi: float = 0
    modules: int = 3
    segments: int = 4
    features: int = 90

    def is_at_true_settings(self) -> bool:
        true_phi = self.phi in (0, TRUE_PHI[self.independent])
        return true_phi and (self.modules, self.segments, self.features) == (3, 4, 90)

    def image(self, seed: int) -> Settings:
        size = {"pixels": self.pixels, "features": self.features}
        return {"design": "paper", **size, "independent": self.independent, "seed": seed}

    def fit(self, starts: int) -> Settings:
        shared = {"modules": self.modules, "segments": self.segments, "starts": starts, "raw": True}
        if self.method in RIVALS:
            return {"method": self.method, **shared}
        return {"method": "trifase", "steps": self.method.split(","), "phi": self.phi, **shared}


def cells() -> Iterator[Cell]:
    for independent, pixels, clusters in product([False, True], PIXELS, CLUSTERS):
        for method, phi in [*product(VARIANTS, PHIS[independent]), *product(RIVALS, [0.0])]:
            yield Cell(independent, pixels, method, phi, *clusters)
    for (features, pixels), clusters in product(SIZES, SIZE_CLUSTERS):
        yield Cell(False, pixels, "C,A", TRUE_PHI[False], *clusters, features)
