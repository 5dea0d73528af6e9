"""Tables S1 and S2 of the ISM supplement (Fogel et al. 2024), rerun with `cofactor compare`.

Then every method at its best rank, on each real data set. Arguments pick parts: `S1`, `S2`, `best`.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import multiview_sets as sets
import pandas as pd
from common import DATA, cofactor, print_table

SEEDS = range(9)
METHODS = ["ism", "nmf", "pca", "mvmds", "gfa", "mofa"]

# Method and rank: classes found, purity index, and the column headed "Adjusted Rand index".
Published = dict[tuple[str, int], tuple[int, float, float]]
S1: Published = {
    ("mvmds", 9): (8, 4.82, 0.9155),
    ("mvmds", 10): (7, 4.06, 0.9077),
    ("mvmds", 11): (9, 4.56, 0.9039),
    ("pca", 9): (4, 1.93, 0.8816),
    ("pca", 10): (4, 1.93, 0.8816),
    ("pca", 11): (4, 1.91, 0.8811),
    ("gfa", 8): (9, 4.45, 0.9001),
    ("gfa", 9): (9, 4.39, 0.8998),
    ("gfa", 10): (8, 3.92, 0.8935),
    ("mofa", 9): (4, 1.31, 0.8378),
    ("mofa", 10): (7, 2.91, 0.8670),
    ("mofa", 11): (4, 1.31, 0.8553),
}
S2: Published = {
    ("mvmds", 9): (12, 10.75, 0.9923),
    ("mvmds", 10): (12, 11.19, 0.9927),
    ("mvmds", 11): (11, 10.28, 0.9951),
    ("pca", 9): (10, 6.54, 0.9835),
    ("pca", 10): (9, 6.89, 0.9874),
    ("pca", 11): (10, 7.67, 0.9902),
    ("gfa", 11): (13, 11.10, 0.9935),
    ("gfa", 12): (13, 11.84, 0.9953),
    ("gfa", 13): (12, 11.02, 0.9962),
    ("mofa", 12): (11, 9.81, 0.9874),
    ("mofa", 13): (13, 12.13, 0.9860),
    ("mofa", 14): (11, 8.27, 0.9532),
}
# The data set, the table, and the rank and purity index of the authors' ISM.
TABLES = {"S1": ("digits", S1, 10, 5.81), "S2": ("signature915", S2, 16, 11.46)}

UNSCALED = ["--raw", "--keep-scale"]
STANDARDIZED = ["--raw", "--scale", "standard"]
AS_PUBLISHED = {"mvmds": UNSCALED, "pca": UNSCALED, "gfa": STANDARDIZED, "mofa": STANDARDIZED}


def compare(files: list[Path], seeds: range, *options: object) -> pd.DataFrame:
    folder = files[0].parent

    def run(seed: int) -> pd.DataFrame:
        labels = ["--labels", folder / "labels.csv"]
        cofactor("compare", *files, *labels, *options, "--seed", seed, folder=folder / "out")
        return pd.read_csv(folder / "out" / "comparison.csv")

    return pd.concat(map(run, seeds))


def spread(values: pd.Series, digits: int) -> str:
    return f"{values.median():.{digits}f} ({values.min():.{digits}f} to {values.max():.{digits}f})"


def figures(runs: pd.DataFrame, published: tuple[object, ...]) -> list[object]:
    ours = [
        spread(runs["found_classes"], 0),
        spread(runs["purity"], 2),
        spread(runs["map_rand"], 3),
    ]
    pairs = zip(published, ours, strict=True)
    return [*(cell for pair in pairs for cell in pair), f"{runs['map_ari'].median():.2f}"]


def table_rows(name: str, folder: Path) -> Iterator[list[object]]:
    """Each seed gives one fit and one map."""
    data, published, ism_rank, ism_purity = TABLES[name]
    files = sets.load(data).write(folder)
    for method, options in AS_PUBLISHED.items():
        ranks = [rank for own, rank in published if own == method]
        chosen = ["--methods", method, "--ranks", f"{ranks[0]}-{ranks[-1]}", "--purity-starts", 1]
        for rank, runs in compare(files, SEEDS, *chosen, *options).groupby("rank"):
            found, purity, rand = published[method, rank]
            yield [method, rank, *figures(runs, (found, f"{purity:.2f}", f"{rand:.3f}"))]
    runs = compare(files, SEEDS, "--methods", "ism,nmf", "--ranks", ism_rank, "--purity-starts", 1)
    for method, paper in (("ism", ism_purity), ("nmf", "")):
        yield [method, ism_rank, *figures(runs[runs["method"] == method], ("", paper, ""))]


def best_rows(folder: Path) -> Iterator[list[object]]:
    studies = [sets.load(path.name) for path in sorted((DATA / "multiview").iterdir())]
    diets = sets.load("nutrimouse", "diet")
    for study in [*studies, sets.Study("nutrimouse, diet", diets.views, diets.labels)]:
        runs = compare(study.write(folder), range(3), "--purity-starts", 0)
        medians = runs.groupby(["method", "rank"])[["ari", "knn"]].median()
        best = medians.groupby("method").max().loc[METHODS]
        yield [study.name, *(f"{row.ari:.2f} / {row.knn:.3f}" for row in best.itertuples())]


def main() -> None:
    if not DATA.is_dir():
        print(f"Skipped: there is no {DATA}.")
        return
    parts = sys.argv[1:] or [*TABLES, "best"]
    header = ["Method", "Rank", "Classes: paper", "ours", "Purity: paper", "ours"]
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(TABLES.__contains__, parts):
            title = f"Table {name}, {TABLES[name][0]}: median (range) of {len(SEEDS)} seeds"
            rows = table_rows(name, Path(folder))
            print_table(title, [*header, "Rand: paper", "ours", "ARI"], rows)
        if "best" in parts:
            title = "ARI / kNN accuracy, each the best over the default ranks; median of 3 seeds"
            print_table(title, ["Data", *METHODS], best_rows(Path(folder)))


if __name__ == "__main__":
    main()
