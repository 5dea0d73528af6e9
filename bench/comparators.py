"""PCA, MVMDS and MOFA+ beside scikit-learn, mvlearn and mofapy2, and MOFA+ on 100,000 cells.

Arguments pick parts: `pca`, `mvmds`, `mofa`, `cells`, or one input, as in `pca:pbmc3k`.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anndata
import comparator_peers as peers
import factor_inputs as inputs
import multiview_sets as sets
import numpy as np
import pandas as pd
import scipy.linalg
import scipy.optimize
from common import DATA, cofactor, machine, print_table

SAME_SUBSPACE = 0.999  # the cosine of the largest principal angle

PCA_WORKS = {
    "digits": (10,),
    "leukemia": (10,),
    "large_narrow": (10,),
    "large_dense": (10, 50),
    "large_wide": (10,),
    "pbmc3k": (10, 50),
    "large_sparse": (10,),
}
# A data set, whether its features are standardized, and options.
MOFA_WORKS = [
    ("nutrimouse", False, []),
    ("tcga_breast", False, []),
    ("tcga_breast", False, ["--spike-slab"]),
    ("signature915", True, []),
    ("digits", True, []),
    ("digits", True, ["--spike-slab"]),
    ("scmt", False, ["--likelihood=gaussian"]),
    ("cll_partial", False, []),
    ("simulated", False, []),
]


def is_chosen(part: str, name: str = "") -> bool:
    available = name in (*inputs.GENERATED, "simulated") or part == "cells" or DATA.is_dir()
    return available and (len(sys.argv) == 1 or part in sys.argv or f"{part}:{name}" in sys.argv)


def fit_ours(
    folder: Path, *arguments: object, seconds: float = 0.5
) -> tuple[peers.Fit, dict[str, Any]]:
    """The fastest of the fits that there is time for, each in a fresh process."""
    fastest = np.inf
    while fastest == np.inf or seconds > 0:
        process, summary = cofactor(*arguments, folder=folder / "out")
        fastest = min(fastest, summary["fit_seconds"])
        seconds -= min(process.seconds, 0.2)
    scores = pd.read_csv(folder / "out" / "scores.csv", index_col=0).to_numpy()
    return peers.Fit(fastest, scores, summary["iterations"], summary.get("bound", 0)), summary


def subspace_cosine(first: peers.Array, second: peers.Array) -> float:
    angles = scipy.linalg.subspace_angles(np.asarray(first, float), np.asarray(second, float))
    return float(np.cos(angles.max()))


def matched_correlations(first: peers.Array, second: peers.Array) -> peers.Array:
    rank = first.shape[1]
    correlations = np.nan_to_num(np.abs(np.corrcoef(first.T, second.T)[:rank, rank:]))
    return correlations[scipy.optimize.linear_sum_assignment(correlations, maximize=True)]


def timing(ours: peers.Fit, theirs: peers.Fit) -> list[str]:
    return [f"{ours.seconds:.3g}", f"{theirs.seconds:.3g}", f"{theirs.seconds / ours.seconds:.1f}"]


def pca_rows(folder: Path) -> Iterator[list[object]]:
    for name in filter(lambda name: is_chosen("pca", name), PCA_WORKS):
        values, path = inputs.load(name)
        for rank in PCA_WORKS[name]:
            ours, _ = fit_ours(folder, "pca", path, "--raw", "--rank", rank)
            fits = {solver: peers.pca(values, rank, solver) for solver in peers.pca_solvers(values)}
            cosines = {s: subspace_cosine(ours.scores, fit.scores) for s, fit in fits.items()}
            best = min(fits, key=lambda s: (cosines[s] < SAME_SUBSPACE, fits[s].seconds))
            rougher = [
                f"{solver}: {fit.seconds:.3g} s, cosine {cosines[solver]:.3f}"
                for solver, fit in fits.items()
                if fit.seconds < fits[best].seconds
            ]
            shape = "{:,} x {:,}".format(*values.shape)
            figures = [*timing(ours, fits[best]), best, f"{cosines[best]:.6f}", "; ".join(rougher)]
            yield [name, shape, rank, *figures]


def mvmds_rows(folder: Path) -> Iterator[list[object]]:
    for name in ("nutrimouse", "signature915", "digits"):
        if is_chosen("mvmds", name):
            study = sets.load(name)
            ours, _ = fit_ours(folder, "mvmds", *study.write(folder), "--raw")
            theirs = peers.mvmds([view.to_numpy() for view in study.views.values()], 10)
            signs = np.sign((ours.scores * theirs.scores).sum(axis=0))
            difference = np.abs(ours.scores * signs - theirs.scores).max()
            yield [name, *timing(ours, theirs), f"{difference:.1e}"]


def without_idle_features(view: pd.DataFrame, standardize: bool) -> pd.DataFrame:
    """cofactor leaves constant features out, and mofapy2 would count them in its bound."""
    view = view.loc[:, view.max() > view.min()]
    return (view - view.mean()) / view.std(ddof=0) if standardize else view


def simulated() -> sets.Study:
    """2,000 samples in three views of 1,000 features, each with two thirds of the factors."""
    random = np.random.default_rng(0)
    scores = random.normal(size=(2_000, 12)) / np.sqrt(np.arange(1, 13))
    ids = pd.Index([f"s{i}" for i in range(len(scores))], name="sample")
    views = {}
    for view in range(3):
        loadings = random.normal(size=(1_000, 12)) * (np.arange(12) % 3 != view)
        noise = random.normal(size=(2_000, 1_000)) * random.uniform(0.5, 2, 1_000)
        views[f"view{view}"] = pd.DataFrame(scores @ loadings.T + noise, ids).add_prefix("f")
    return sets.Study("simulated", views, pd.Series(0, ids))


def mofa_files(name: str, standardize: bool, folder: Path) -> tuple[list[Path], list[peers.Array]]:
    study = simulated() if name == "simulated" else sets.load(name)
    arrays = [without_idle_features(view, standardize).to_numpy() for view in study.views.values()]
    files = [folder / f"{view}.npy" for view in study.views]
    for file, array in zip(files, arrays, strict=True):
        np.save(file, np.ascontiguousarray(array, np.float32))
    return files, arrays


def mofa_rows(folder: Path) -> Iterator[list[object]]:
    for name, standardize, options in MOFA_WORKS:
        if not is_chosen("mofa", name):
            continue
        files, arrays = mofa_files(name, standardize, folder)
        start = fit_ours(folder, "pca", *files, "--raw", seconds=0)[0].scores
        ours, summary = fit_ours(folder, "mofa", *files, "--raw", *options)
        likelihoods = [view["likelihood"] for view in summary["views"]]
        spike_slab = "--spike-slab" in options
        theirs = peers.mofa(arrays, likelihoods, start, spike_slab)
        lean = peers.mofa(arrays, likelihoods, start, spike_slab, ours.iterations)
        matches = matched_correlations(ours.scores, theirs.scores)
        yield [
            name + ", spike and slab" * spike_slab + ", Bernoulli" * ("bernoulli" in likelihoods),
            *timing(ours, theirs),
            *timing(ours, lean)[1:],
            f"{ours.iterations} / {theirs.iterations}",
            f"{ours.bound:.2f} / {theirs.bound:.2f}",
            f"{matches.min():.4f}, {np.median(matches):.4f}",
        ]


def cell_views() -> list[Path]:
    """Counts. The second view has the first one's programmes, and as many of its own."""
    paths = [inputs.FOLDER / f"cells_{name}.h5ad" for name in ("a", "b")]
    if not paths[1].exists():
        counts = inputs.load("large_sparse")[0].expm1().rint()
        anndata.AnnData(counts).write_h5ad(paths[0])
        own = counts[np.random.default_rng(0).permutation(counts.shape[0])][:, ::-1]
        own.sort_indices()
        anndata.AnnData(counts + own).write_h5ad(paths[1])
    return paths


def cell_rows(folder: Path) -> Iterator[list[object]]:
    process, summary = cofactor("mofa", *cell_views(), "--rank", 15, folder=folder / "out")
    seconds = [f"{summary['fit_seconds']:.3g}", f"{process.seconds:.3g}"]
    yield [summary["iterations"], *seconds, f"{process.megabytes / 1000:.2f}"]


def main() -> None:
    print(f"{machine()}. Seconds of the fit, without reading and writing.")
    if not DATA.is_dir():
        print(f"Skipped the real data sets: there is no {DATA}.")
    times = ["cofactor", "Peer", "Ratio"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        header = ["Input", "Shape", "Rank", *times, "Solver", "Cosine", "Faster, but rougher"]
        print_table("PCA and scikit-learn", header, pca_rows(folder))
        header = ["Input", *times, "Largest difference"]
        print_table("MVMDS and mvlearn, rank 10", header, mvmds_rows(folder))
        header = ["Input", *times, "Lean peer", "Ratio", "Iterations", "Bound", "Correlations"]
        print_table("MOFA+ and mofapy2, rank 10", header, mofa_rows(folder))
        if is_chosen("cells"):
            title = "MOFA+, rank 15, on 100,000 cells x 2 sparse views of 20,000 features"
            print_table(title, ["Iterations", "Fit", "Whole run", "Peak GB"], cell_rows(folder))


if __name__ == "__main__":
    main()
