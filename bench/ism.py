"""ISM and ILSM on real data. The parts are `peer`, `baseline` and `missing`; by default all run."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import BUILD, DATA, ROOT, machine, print_table
from multiview_sets import (
    SEEDS,
    Study,
    as_components,
    digits_with_missing_views,
    filled_with_means,
    fit_and_score,
    load,
    principal_components,
    score_other,
)

Rows = Iterator[list[object]]
PEER = BUILD / "adilsm"
# The data, the embedding, the rank, and whether the paper scales the features.
PUBLISHED_FITS = [("digits", 9, 10, True), ("signature915", 16, 16, False)]


def install_peer() -> None:
    """adilsm needs NumPy 1, and pins a SciPy that has no build for Python 3.11 or later."""
    if (PEER / "installed").exists():
        return
    subprocess.check_call([sys.executable, "-m", "venv", PEER])
    install = [str(PEER / "bin" / "pip"), "install", "--quiet", "--disable-pip-version-check"]
    subprocess.check_call([*install, "numpy<2", "scipy<1.12", "pandas", "scikit-learn", "tqdm"])
    subprocess.check_call([*install, "--no-deps", "adilsm==0.0.12", "adnmtf==0.1.164"])
    (PEER / "installed").touch()


def purity_of(runs: pd.DataFrame) -> str:
    return f"{runs.purity.median():.2f} ({runs.purity.min():.2f} to {runs.purity.max():.2f})"


def describe(runs: pd.DataFrame) -> list[object]:
    middle = runs.median()
    figures = [f"{middle.seconds:.3g} s", f"{middle.error:.3f}", f"{middle.ari:.3f}"]
    return [*figures, f"{middle.knn:.3f}", purity_of(runs), f"{middle.found_classes:.0f}"]


def run_peer(study: Study, scaled: bool, embedding: int, rank: int, folder: Path) -> Rows:
    views = [view.to_numpy() for view in study.views.values()]
    if scaled:
        parts = [part.clip(0) for view in views for part in (view, -view) if part.max() > 0]
        views = [part / np.maximum(part.max(axis=0), 1e-300) for part in parts]
    np.savez(folder / "views.npz", *views)
    # Its faster solver fails when the embedding differs from the rank.
    for solver in ("own", "scikit-learn") if embedding == rank else ("own",):
        command = [PEER / "bin" / "python", ROOT / "bench" / "adilsm_peer.py", folder / "views.npz"]
        arguments = [folder / "peer.npz", embedding, rank, solver]
        subprocess.run([*command, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
        fit = np.load(folder / "peer.npz")
        runs = score_other(folder, fit["scores"], purity=True)
        runs = runs.assign(seconds=float(fit["seconds"]), error=float(fit["error"]))
        yield [study.name, f"adilsm, {solver} NMF", *describe(runs)]


def against_peer(folder: Path) -> Rows:
    for name, embedding, rank, scaled in PUBLISHED_FITS:
        study = load(name)
        files = study.write(folder)
        published = ["--raw", "--scale", "max" if scaled else "none"]
        for title, steps in (("defaults", []), ("the paper's preprocessing", published)):
            options: list[object] = ["--embedding", embedding, "--rank", rank, *steps]
            runs = [fit_and_score("ism", files, options, seed, purity=True) for seed in SEEDS]
            yield [name, f"cofactor, {title}", *describe(pd.DataFrame(runs))]
        yield from run_peer(study, scaled, embedding, rank, folder)


def against_pca(folder: Path) -> Rows:
    digits, breast = load("digits"), load("tcga_breast")
    studies = [digits, as_components(digits), load("signature915"), breast, as_components(breast)]
    for study in [*studies, load("nutrimouse", "diet"), load("scmt"), load("cll_partial")]:
        files = study.write(folder)
        components = principal_components(pd.concat(study.views.values(), axis=1), 16)
        cells = []
        for rank in (3, 5, 16 if study.name == "signature915" else 10):
            ours = pd.DataFrame(fit_and_score("ism", files, ["--rank", rank], s) for s in SEEDS)
            theirs = score_other(folder, components.iloc[:, :rank])
            cells += [
                f"{runs.ari.median():.2f} / {runs.knn.median():.3f}" for runs in (ours, theirs)
            ]
        yield [study.name, *cells]


def place_of_incomplete(study: Study, folder: Path) -> dict[str, float]:
    """For samples that lack a view: how often the 5 nearest complete ones vote for their class,
    and the share of such samples among their 5 nearest of all."""
    scores = pd.read_csv(folder / "out" / "scores.csv", index_col=0).to_numpy()
    scores = scores / np.maximum(np.linalg.norm(scores, axis=0), 1e-300)
    lacking, classes = study.incomplete(), pd.factorize(study.labels)[0]
    right, alike = [], []
    for sample in np.flatnonzero(lacking):
        nearest = np.argsort(np.linalg.norm(scores - scores[sample], axis=1))
        nearest = nearest[nearest != sample]
        alike.append(lacking[nearest[:5]].mean())
        voters = nearest[~lacking[nearest] & (classes[nearest] >= 0)][:5]
        if classes[sample] >= 0:
            right.append(np.bincount(classes[voters]).argmax() == classes[sample])
    return {"right": float(np.mean(right)) if right else np.nan, "alike": float(np.mean(alike))}


def with_missing_views(folder: Path) -> Rows:
    studies = (digits_with_missing_views(), load("tcga_breast"), load("scmt"), load("cll_partial"))
    for study, rank in zip(studies, (10, 10, 5, 5), strict=True):
        ways = [("ILSM", "ilsm", study), ("masked ISM", "ism", study)]
        for title, method, given in [*ways, ("means filled in", "ism", filled_with_means(study))]:
            files = given.write(folder)
            runs = pd.DataFrame(
                fit_and_score(method, files, ["--rank", rank], seed, purity=True)
                | place_of_incomplete(study, folder)
                for seed in SEEDS
            )
            middle = runs.median()
            yield [
                f"{study.name}, rank {rank}",
                title,
                f"{middle.ari:.2f}",
                f"{middle.knn:.3f}",
                purity_of(runs),
                "no labels" if np.isnan(middle.right) else f"{middle.right:.2f}",
                f"{middle.alike:.2f} ({study.incomplete().mean():.2f})",
            ]


def main(parts: list[str], folder: Path) -> None:
    if "peer" in parts:
        install_peer()
        header = ["Data", "Program", "Fit", "Error", "ARI", "kNN", "Purity", "Classes found"]
        print_table(f"Against adilsm; {machine()}", header, against_peer(folder))
    if "baseline" in parts:
        header = [f"{method}, rank {rank}" for rank in (3, 5, 10) for method in ("ISM", "PCA")]
        print_table(
            "ARI / kNN against PCA of the joined views", ["Data", *header], against_pca(folder)
        )
    if "missing" in parts:
        header = ["Data", "Method", "ARI", "kNN", "Purity", "Own class", "Own kind (by chance)"]
        print_table("Samples that lack a view", header, with_missing_views(folder))


if __name__ == "__main__":
    if (DATA / "multiview").is_dir():
        with tempfile.TemporaryDirectory() as scratch:
            main(sys.argv[1:] or ["peer", "baseline", "missing"], Path(scratch))
    else:
        print(f"Skipped: no real data in {DATA}")
