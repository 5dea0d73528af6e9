"""The real multi-view data sets and variants of them, and scoring on them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import DATA, PROGRAM, cofactor, measure

SEEDS = range(5)
LEAKED_LABELS = ["IGHV", "trisomy12"]


@dataclass(frozen=True)
class Study:
    """Every view has every sample's row, which is empty where the sample lacks the view."""

    name: str
    views: dict[str, pd.DataFrame]
    labels: pd.Series

    def write(self, folder: Path) -> list[Path]:
        self.labels.rename("label").to_csv(folder / "labels.csv")
        for name, view in self.views.items():
            view.to_csv(folder / f"{name}.csv", float_format="%.8g")
        return [folder / f"{name}.csv" for name in self.views]

    def incomplete(self) -> Any:
        return np.any([view.isna().all(axis=1) for view in self.views.values()], axis=0)


def load(name: str, label: str = "label") -> Study:
    def read(path: Path) -> pd.DataFrame:
        return pd.read_csv(path, index_col=0, dtype={"sample": str})

    folder = DATA / "multiview" / name
    labels = read(folder / "labels.csv")[label]
    views = {
        path.name.partition(".")[0]: read(path)
        .drop(columns=LEAKED_LABELS, errors="ignore")
        .reindex(labels.index)
        .astype(float)
        for path in sorted(folder.iterdir())
        if path.stem != "labels"
    }
    return Study(name, views, labels)


def digits_with_missing_views() -> Study:
    study = load("digits")
    for name in ("fourier", "profile"):
        study.views[name].iloc[-500:] = np.nan
    for name in ("zernike", "morphology"):
        study.views[name].iloc[:500] = np.nan
    return study


def filled_with_means(study: Study) -> Study:
    views = {name: view.fillna(view.mean()).fillna(0) for name, view in study.views.items()}
    return Study(study.name, views, study.labels)


def principal_components(table: pd.DataFrame, count: int) -> pd.DataFrame:
    centred = (table - table.mean()).fillna(0).to_numpy()
    left, values, _ = np.linalg.svd(centred, full_matrices=False)
    return pd.DataFrame((left * values)[:, :count], table.index).add_prefix("pc")


def as_components(study: Study) -> Study:
    """Views that are signed throughout: each one's first 30 principal components."""
    views = {
        name: principal_components(view.dropna(how="all"), 30).reindex(view.index)
        for name, view in study.views.items()
    }
    return Study(f"{study.name}, signed", views, study.labels)


def score(folder: Path, seed: int, purity: bool = False) -> dict[str, float]:
    """The figures of the result in folder/out. Each seed draws one map for the purity index."""
    options = ["--json", "--quiet", "--seed", seed, "--purity-starts", int(purity)]
    process = measure(
        [PROGRAM, "score", folder / "out", "--labels", folder / "labels.csv", *options]
    )
    return dict(json.loads(process.output))


def fit_and_score(
    method: str, files: list[Path], options: list[object], seed: int, purity: bool = False
) -> dict[str, float]:
    folder = files[0].parent
    process, summary = cofactor(method, *files, *options, "--seed", seed, folder=folder / "out")
    figures = {"seconds": summary["fit_seconds"], "whole": process.seconds}
    return {**figures, "error": summary["relative_error"], **score(folder, seed, purity)}


def score_other(folder: Path, scores: Any, purity: bool = False) -> pd.DataFrame:
    """Score another method, by putting its scores in the place of those in folder/out."""
    path = folder / "out" / "scores.csv"
    table = pd.read_csv(path, index_col=0, dtype={"id": str})
    table[:] = np.asarray(scores)
    table.to_csv(path)
    return pd.DataFrame(score(folder, seed, purity) for seed in SEEDS)
