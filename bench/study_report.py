"""The tables of the simulation study. Every figure is a mean over the data sets."""

from collections.abc import Callable, Sequence
from itertools import product
from statistics import fmean

from common import print_table
from fitter import Measurements
from study_plan import (
    CLUSTERS,
    PHIS,
    PIXELS,
    RIVALS,
    SIZE_CLUSTERS,
    SIZES,
    TRUE_PHI,
    TRUE_TAU,
    VARIANTS,
    Cell,
)

Results = dict[Cell, list[Measurements]]
Figure = Callable[[list[Measurements]], str]
NOISES = {False: "Correlated noise", True: "Independent noise"}
NAMES = {**{steps: f"({steps})" for steps in VARIANTS}, "fnmtf": "FNMTF", "kmeans": "k-means"}


def mean(fits: list[Measurements], key: str) -> float:
    return fmean(fit[key] for fit in fits)


def accuracy(fits: list[Measurements]) -> str:
    return f"{mean(fits, 'feature_rand'):.2f} / {mean(fits, 'pixel_rand'):.2f}"


def non_empty(fits: list[Measurements]) -> str:
    return f"{mean(fits, 'modules'):.1f} / {mean(fits, 'segments'):.1f}"


def tau(fits: list[Measurements]) -> str:
    return f"{mean(fits, 'tau'):.2f}"


def milliseconds(fits: list[Measurements]) -> str:
    return f"{1e3 * mean(fits, 'cpu_seconds'):.0f}"


def starts_alike(fits: list[Measurements]) -> str:
    """The share of the other starts that end where the best one does."""
    others = mean(fits, "starts") - 1
    return f"{(mean(fits, 'starts_alike') - 1) / others:.0%}" if others > 0 else ""


def by_method(
    results: Results, title: str, columns: Sequence[tuple[str, Cell, Figure]], rivals: bool = True
) -> None:
    def entry(method: str, cell: Cell, figure: Figure) -> str:
        return figure(results[cell._replace(method=method, phi=cell.phi * (method in VARIANTS))])

    print_table(
        title,
        ["Method", *(name for name, _, _ in columns)],
        (
            [NAMES[method], *(entry(method, cell, figure) for _, cell, figure in columns)]
            for method in VARIANTS + RIVALS * rivals
        ),
    )


def report_noise(results: Results, independent: bool) -> None:
    noise, true_phi = NOISES[independent], TRUE_PHI[independent]
    figures = {"Rand": accuracy, "τ": tau, "starts alike": starts_alike, "CPU ms": milliseconds}
    columns = [
        (f"p = {pixels}: {name}", Cell(independent, pixels, "", true_phi), figure)
        for pixels, (name, figure) in product(PIXELS, figures.items())
    ]
    by_method(results, f"{noise}, true settings (φ = {true_phi:g})", columns)
    for name, figure in [("Rand index", accuracy), ("τ", tau)]:
        columns = [
            (f"p = {pixels}, φ = {phi:g}", Cell(independent, pixels, "", phi), figure)
            for pixels, phi in product(PIXELS, PHIS[independent])
        ]
        by_method(results, f"{noise}, K = 3, R = 4: {name} by φ", columns, rivals=False)
    figures = {"Rand index": accuracy, "non-empty clusters": non_empty, "CPU ms": milliseconds}
    for pixels, (name, figure) in product(PIXELS, figures.items()):
        columns = [
            (f"{k}, {r}", Cell(independent, pixels, "", true_phi, k, r), figure)
            for k, r in CLUSTERS
        ]
        by_method(results, f"{noise}, p = {pixels}, φ = {true_phi:g}: {name} by K, R", columns)


def report_sizes(results: Results) -> None:
    def spread(cell: Cell) -> str:
        times = [1e3 * fit["cpu_seconds"] for fit in results[cell]]
        return f"{fmean(times):.0f} ({min(times):.0f}–{max(times):.0f})"

    print_table(
        "(C,A) by size: CPU ms, with the least and the most",
        ["n × p", *(f"K = {k}, R = {r}" for k, r in SIZE_CLUSTERS)],
        (
            [f"{n} × {p}", *(spread(Cell(False, p, "C,A", 10, k, r, n)) for k, r in SIZE_CLUSTERS)]
            for n, p in SIZES
        ),
    )


def report_targets(results: Results) -> None:
    def row(pixels: int) -> list[str]:
        fits = results[Cell(False, pixels, "C,A", TRUE_PHI[False])]
        features, points = mean(fits, "feature_rand"), mean(fits, "pixel_rand")
        excess = mean(fits, "tau") / TRUE_TAU - 1
        met = features >= 0.97 and points >= 0.95 and abs(excess) <= 0.05
        return [str(pixels), f"{features:.3f}", f"{points:.3f}", f"{excess:+.1%}", str(met)]

    header = ["p", "Features (≥ 0.97)", "Pixels (≥ 0.95)", "τ against 3 (± 5%)", "Met"]
    print_table("(C,A) at the true settings", header, map(row, PIXELS))


def report(results: Results) -> None:
    print("\nPairs are features / pixels, or modules / segments.")
    for independent in NOISES:
        report_noise(results, independent)
    report_sizes(results)
    report_targets(results)
