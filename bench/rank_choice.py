"""How often `--rank auto` finds a planted rank, on small problems of many kinds."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from common import cofactor, print_table
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[np.float64]
Step = Callable[[Generator, Array], Array]
MATRICES = [(200, 80), (90, 60), (50, 300), (400, 40)]
TENSORS = [(30, 20, 15), (40, 12, 25), (12, 10, 9, 8)]


def normal(level: float) -> Step:
    return lambda random, x: x + level * x.std() * random.standard_normal(x.shape)


def student(freedom: float) -> Step:
    return lambda random, x: x + 0.05 * x.std() * random.standard_t(freedom, x.shape)


def lognormal(level: float) -> Step:
    return lambda random, x: x * random.lognormal(0, level, x.shape)


def poisson(mean: float) -> Step:
    return lambda random, x: random.poisson(x * mean / x.mean()).astype(float)


def missing(share: float) -> Step:
    return lambda random, x: np.where(random.random(x.shape) < share, np.nan, x)


def shuffled(random: Generator, x: Array) -> Array:
    return random.permutation(x.ravel()).reshape(x.shape)


def strays(count: int, low: float, high: float) -> Step:
    """Entries set to between `low` and `high` times the largest."""

    def spoil(random: Generator, x: Array) -> Array:
        sizes = np.nanmax(x) * np.exp(random.uniform(np.log(low), np.log(high), count))
        x.flat[random.choice(x.size, count, replace=False)] = sizes
        return x

    return spoil


@dataclass
class Kind:
    steps: list[Step]
    shapes: list[tuple[int, ...]] | None = None
    skew: float = 0.5  # the gamma shape of the factors' values
    density: float = 1
    weakest: float = 1  # the last factor's strength over the first's
    loss: str = "squared"


NOISE = normal(0.1)
KINDS = {
    "exact": Kind([]),
    "normal noise": Kind([normal(0.3)]),
    "one stray": Kind([NOISE, strays(1, 1, 5)]),
    "one huge stray": Kind([NOISE, strays(1, 1e2, 1e12)]),
    "8 strays": Kind([NOISE, strays(8, 0.5, 1e3)]),
    "60 strays": Kind([NOISE, strays(60, 1, 5)]),
    "Student noise, 2 degrees": Kind([student(2)]),
    "Cauchy noise": Kind([student(1)]),
    "log-normal noise": Kind([lognormal(0.4)]),
    "Poisson": Kind([poisson(3)]),
    "Poisson, kl": Kind([poisson(3)], loss="kl"),
    "Poisson, kl, strays": Kind([poisson(3), strays(3, 2, 100)], loss="kl"),
    "unequal": Kind([normal(0.02)], weakest=0.05),
    "unequal, strays": Kind([normal(0.02), strays(3, 0.2, 2)], weakest=0.05),
    "skewed factors": Kind([NOISE], skew=0.15),
    "small blocks": Kind([NOISE], skew=4, density=0.1),
    "sparse": Kind([poisson(0.3)], [(400, 200)], skew=2, density=0.2),
    "sparse, strays": Kind([poisson(0.3), strays(3, 2, 100)], [(400, 200)], skew=2, density=0.2),
    "30% missing": Kind([NOISE, missing(0.3)]),
    "30% missing, strays": Kind([NOISE, missing(0.3), strays(3, 1, 100)]),
    "one fold, strays": Kind([NOISE, strays(10, 1, 100)], [(900, 300)]),
    "tensor": Kind([NOISE], TENSORS, skew=1),
    "tensor, strays": Kind([NOISE, missing(0.1), strays(3, 1, 100)], TENSORS, skew=1),
    "no structure": Kind([shuffled]),
    "no structure, heavy tails": Kind([lognormal(1.5), shuffled]),
    "no structure, sparse": Kind([poisson(0.05), shuffled]),
}


def plant(kind: Kind, seed: int, number: int) -> tuple[Array, int]:
    random = np.random.default_rng([seed, number])
    shapes = kind.shapes or MATRICES
    shape, rank = shapes[seed % len(shapes)], int(random.integers(2, 9))
    x = np.geomspace(1, kind.weakest, rank)
    for size in shape:
        factor = random.gamma(kind.skew, size=(size, rank))
        factor *= random.random(factor.shape) < kind.density
        x = x[..., None, :] * factor / np.linalg.norm(factor, axis=0).clip(1e-9)
    x = x.sum(axis=-1)
    for step in kind.steps:
        x = step(random, x)
    return x.clip(0), 1 if shuffled in kind.steps else rank


def choose(x: Array, loss: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        sparse = np.mean(x == 0) > 0.7
        data, fit = Path(folder, "x.mtx" if sparse else "x.npy"), Path(folder, "fit")
        if sparse:
            scipy.io.mmwrite(data, scipy.sparse.coo_matrix(x))
        else:
            np.save(data, x)
        command = ["nmf", "--loss", loss] if x.ndim == 2 else ["ntf"]
        return int(cofactor(*command, data, "--threads", 1, folder=fit)[1]["rank"])


def results(seeds: range) -> Iterator[list[str]]:
    for number, (name, kind) in enumerate(KINDS.items()):
        problems = [plant(kind, seed, number) for seed in seeds]
        pairs = [(rank, choose(x, kind.loss)) for x, rank in problems]
        misses = [f"{found} for {rank}" for rank, found in pairs if found != rank]
        yield [name, f"{len(pairs) - len(misses)} of {len(pairs)}", ", ".join(misses)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[200, 208], metavar=("FIRST", "END"))
    seeds = range(*parser.parse_args().seeds)
    print_table("Planted ranks", ["Problem", "Found", "Misses"], results(seeds))


if __name__ == "__main__":
    main()
