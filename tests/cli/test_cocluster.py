"""cocluster, project and score, from files to result folders."""

import gzip
import json
import signal
import subprocess
import time
from statistics import median

import numpy as np
import pandas as pd
import pytest

COUNTS = ["--segments", 3, "--modules", 3]


def image(seed=0, width=24, height=16, prefix="mz", contrast=2.0):
    """Three bands, each with its own bright features, and the true band of each pixel."""
    random = np.random.default_rng(seed)
    y, x = np.divmod(np.arange(width * height), width)
    band = 3 * x // width
    bright = np.arange(12) % 3 == band[:, None]
    values = np.where(bright, 100 * contrast, 100) * random.lognormal(0, 0.25, bright.shape)
    table = pd.DataFrame(values.round(2)).add_prefix(prefix)
    return pd.concat([pd.DataFrame({"x": x, "y": y}), table], axis=1), band


@pytest.fixture
def save(tmp_path):
    def write(name, table):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        table.to_csv(tmp_path / name, index=False)
        return name

    return write


@pytest.fixture
def read(tmp_path):
    def load(name):
        path = tmp_path / name
        return json.loads(path.read_text()) if path.suffix == ".json" else pd.read_csv(path)

    return load


def same_partition(found, truth):
    """The share of pixels that lie in the band where most of their segment does."""
    return pd.crosstab(np.asarray(found), truth).max(axis=1).sum() / len(truth)


def test_the_defaults_give_a_whole_folder(cofactor, save, read, tmp_path):
    table, band = image()
    order = np.random.default_rng(0).permutation(len(table))
    table["flat"] = 0
    said = cofactor("cocluster", save("a.csv", table.iloc[order]), "-o", "out")
    assert "384 observations x 13 features" in said.stderr
    summary, segments = read("out/summary.json"), read("out/segments.csv")
    assert (summary["segments"], summary["modules"]) == (3, 3)
    assert {"tau", "phi", "objective", "fit_seconds"} <= summary.keys()
    assert sorted(summary["files"]) == sorted(path.name for path in (tmp_path / "out").iterdir())
    assert "segments.png" in summary["files"]
    assert (segments.x == table.x.values[order]).all()
    assert same_partition(segments.segment, band[order]) == 1
    assert segments.confidence.between(0.5, 1).all()
    assert read("out/means.csv").shape == (3, 4)
    assert read("out/modules.csv").set_index("feature").confidence["flat"] == 0

    candidates = read("out/candidates.csv").query("clusters == 'segments'")
    assert candidates["count"][candidates.criterion.idxmin()] == 3
    for segment, markers in read("out/markers.csv").groupby("segment"):
        own = band[order][segments.segment == segment][0]
        assert {int(name[2:]) % 3 for name in markers.feature[:4]} == {own}
        assert markers.effect.is_monotonic_decreasing


def test_the_published_loss_and_means_can_be_recomputed(cofactor, save, read):
    table, _ = image(width=9, height=7)
    options = ["--method", "trifase", "--phi", 2, "--raw", *COUNTS]
    cofactor("cocluster", save("a.csv", table), *options, "-o", "out")
    points, x = table[["x", "y"]].values, table.values[:, 2:].T
    kernel = np.exp(-np.linalg.norm(points[:, None] - points, axis=2) / 2)
    means = read("out/means.csv").values[:, 1:]
    rest = x - means[read("out/modules.csv").module - 1][:, read("out/segments.csv").segment - 1]
    tau = np.trace(rest @ np.linalg.solve(kernel, rest.T)) / x.size
    loss = x.size * (1 + np.log(tau)) + len(x) * np.linalg.slogdet(kernel)[1]
    summary = read("out/summary.json")
    assert (summary["tau"], summary["objective"]) == pytest.approx((tau, loss), rel=1e-5)


def test_smoothing_removes_speckle(cofactor, save, read):
    save("a.csv", image(contrast=1.25)[0])
    borders = []
    for smoothing in [0, 0.5, 3]:
        cofactor("cocluster", "a.csv", *COUNTS, "--smoothing", smoothing, "-o", "out", "--force")
        borders.append(
            (np.diff(read("out/segments.csv").segment.values.reshape(16, 24), axis=0) != 0).sum()
        )
    assert borders[0] > 1.5 * borders[1] > 2 * borders[2]


def test_sections_share_their_segments(cofactor, save, read):
    (left, band), (right, _) = image(1), image(2)
    right[["mz0", "mz1", "mz5"]] *= 9
    inputs = [save("one/a.csv", left), save("two/a.csv", right.iloc[:, ::-1].assign(extra=1))]
    said = cofactor("cocluster", *inputs, *COUNTS, "--centre-sections", "-o", "two-files")
    assert "share only 12 features" in said.stderr
    segments = read("two-files/segments.csv")
    assert list(segments.section.unique()) == ["one/a", "two/a"]
    assert same_partition(segments.segment, np.tile(band, 2)) > 0.99

    both = save("both.csv", pd.concat([left.assign(slide="L"), right.assign(slide="R")]))
    options = ["--section-column", "slide", "--centre-sections", *COUNTS]
    cofactor("cocluster", both, *options, "-o", "one-file")
    assert read("one-file/segments.csv").segment.equals(segments.segment)

    labels = save("labels.csv", left[["x", "y"]].assign(label=band))
    assert "sections" in cofactor("score", "two-files", "--labels", labels, status=1).stderr
    scores = cofactor("score", "two-files", "--labels", labels, "--labels", labels, "--json")
    assert json.loads(scores.stdout)["ari"] > 0.97


def test_modalities_combine_their_evidence(cofactor, save, read):
    (lipids, band), (genes, _) = image(1), image(2, prefix="gene")
    lipids.loc[band == 1, "mz0":] = image(3)[0].loc[band == 0, "mz0":].values
    genes.loc[band == 1, "gene0":] = image(4, prefix="gene")[0].loc[band == 2, "gene0":].values
    files = [save("lipids.csv", lipids), "--modality", save("genes.csv", genes.iloc[:4:-1])]
    assert "lacks 5 of the pixels" in cofactor("cocluster", *files, "-o", "out").stderr
    assert same_partition(read("out/segments.csv").segment, band) > 0.99
    assert len(read("out/summary.json")["modality_tau"]) == 2
    assert (read("out/modules.csv").groupby("module").modality.nunique() == 1).all()

    cofactor("project", "out", *files, "-o", "again")
    assert read("again/segments.csv").segment.equals(read("out/segments.csv").segment)
    assert "--modality" in cofactor("project", "out", "lipids.csv", "-o", "no", status=2).stderr


def test_masks_make_background(cofactor, save, read):
    table, band = image(width=36, height=30)
    inside = (np.hypot(table.x - 17.5, table.y - 14.5) < 13).values
    table.loc[~inside, "mz0":] = np.random.default_rng(0).exponential(3, ((~inside).sum(), 12))
    save("a.csv", table)
    mask = save("mask.csv", table[["x", "y"]].assign(tissue=np.where(inside, "yes", "no"))[::-1])
    for choice, least in [(mask, 1), ("auto", 0.98)]:
        cofactor("cocluster", "a.csv", *COUNTS, "--mask", choice, "-o", "out", "--force")
        found = read("out/segments.csv").segment
        assert ((found > 0) == inside).mean() >= least
        assert same_partition(found[inside], band[inside]) > 0.98
    empty = save("empty.csv", table[["x", "y"]].assign(tissue=0))
    assert "mask is empty" in cofactor("cocluster", "a.csv", "--mask", empty, status=1).stderr


def regions(count, seed=0):
    """Poisson counts of 30 features in 5 modules, on patches around spread-out centres."""
    random = np.random.default_rng(seed)
    points = np.indices((40, 40)).reshape(2, -1).T
    cells = np.indices((5, 5)).reshape(2, -1).T[random.permutation(25)[:count]]
    region = np.linalg.norm(points[:, None] - 8 * cells - 3.7, axis=2).argmin(axis=1)
    means = 20 * random.lognormal(0, 0.6, (count, 5))[region][:, np.arange(30) % 5]
    table = pd.DataFrame(random.poisson(means).astype(float)).add_prefix("mz")
    return pd.concat([pd.DataFrame(points, columns=["x", "y"]), table], axis=1), region


@pytest.mark.parametrize("count", [2, 7, 13])
def test_auto_finds_plain_regions(cofactor, save, read, count):
    cofactor("cocluster", save("a.csv", regions(count)[0]), "-o", "out")
    assert read("out/summary.json")["segments"] == count


def test_auto_says_when_it_meets_its_limit(cofactor, save):
    assert "--max-segments" in cofactor("cocluster", save("a.csv", regions(24)[0])).stderr


def test_a_noisy_background_does_not_drown_the_tissue(cofactor, save, read):
    table, band = image(width=48, height=30, contrast=1.5)
    outside = ((table.y < 9) | (table.y > 20)).values
    table.loc[outside, "mz0":] = np.random.default_rng(0).poisson(0.3, (outside.sum(), 12))
    cofactor("cocluster", save("a.csv", table), "--segments", 4, "-o", "out")
    assert same_partition(read("out/segments.csv").segment, np.where(outside, 3, band)) > 0.97


def test_an_area_of_missing_values_is_no_segment(cofactor, save, read):
    table, region = regions(4)
    table.loc[table.x + table.y < 35, "mz0":"mz9"] = np.nan
    cofactor("cocluster", save("a.csv", table), "-o", "out")
    assert read("out/summary.json")["segments"] == 4
    assert same_partition(read("out/segments.csv").segment, region) > 0.99


def test_the_automatic_mask_keeps_dimmer_tissue(cofactor, save, read):
    table, _ = image(width=30, height=30)
    table.loc[np.hypot(table.x - 15, table.y - 15) < 7, "mz0":] *= 2
    cofactor("cocluster", save("a.csv", table), "--mask", "auto", "-o", "out")
    assert read("out/summary.json")["background"] == 0


def test_projection_matches_features_by_name(cofactor, save, read, tmp_path):
    table, new = image(1)[0], image(2)[0]
    names = {"mz0": "=cmd", "mz1": 'a,"b"'}
    cofactor("cocluster", save("a.csv", table.rename(columns=names)), *COUNTS, "-o", "fit")
    save("new.csv", new.rename(columns=names).drop(columns="mz7").iloc[:, ::-1])
    assert "lacks 1 of the fit's 12" in cofactor("project", "fit", "new.csv", "-o", "out").stderr
    assert (read("out/segments.csv").segment == read("fit/segments.csv").segment).mean() > 0.99

    before = (tmp_path / "fit/summary.json").read_text()
    said = cofactor("project", "fit", "new.csv", "-o", "fit/.", "--force", status=1)
    assert "would replace the fit" in said.stderr
    assert (tmp_path / "fit/summary.json").read_text() == before
    strangers = save("genes.csv", image(prefix="gene")[0])
    assert "none of the features" in cofactor("project", "fit", strangers, status=1).stderr
    blank = save("blank.csv", new.rename(columns=names).mul([1, 1] + [0] * 12))
    assert "any signal" in cofactor("project", "fit", blank, status=1).stderr
    assert "no model" in cofactor("project", "out", "new.csv", status=1).stderr
    for name in ["preprocessing.csv", "model-features.csv", "model-segments.csv"]:
        path = tmp_path / "fit" / name
        whole = path.read_bytes()
        path.write_bytes(whole[:-3])
        assert f"{name} is damaged" in cofactor("project", "fit", "new.csv", status=1).stderr
        path.write_bytes(whole)


def test_score_skips_missing_labels(cofactor, save):
    table, band = image()
    cofactor("cocluster", save("a.csv", table), *COUNTS, "-o", "out")
    labels = table[["x", "y"]].assign(label=np.array(["cortex", "white", ""])[band])[:4:-1]
    modules = pd.DataFrame({"feature": table.columns[2:], "label": np.arange(12) % 3})
    files = ["--labels", save("labels.csv", labels), "--feature-labels", save("m.csv", modules)]
    scores = json.loads(cofactor("score", "out", *files, "--json").stdout)
    assert [scores[key] for key in ["ari", "nmi", "rand", "feature_ari"]] == [1, 1, 1, 1]
    assert (scores["classes"], scores["skipped"]) == (2, 128 + 5)


GOOD = "x,y,a,b\n0,0,1,2\n1,0,3,1\n0,1,2,2\n"


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("a,b\n1,2\n3,1\n", [], "no coordinates"),
        (GOOD + "1,1,oops,2\n", [], "line 5"),
        (GOOD + "1,1,2\n", [], "line 5"),
        (GOOD + "1,1,inf,2\n", [], "line 5"),
        (GOOD + "1,1,2,\n", ["--method", "trifase"], "line 5, feature 'b': a missing value"),
        (GOOD, ["--segments", 4], "only 3 pixels"),
        (GOOD, ["--modules", 3], "only 2 features"),
        ("x,y,a,b\n0,0,1,1\n1,0,1,1\n", [], "constant"),
        ("x,y,a,b\n0,0,1,2\n", [], "one pixel"),
        ("", [], "empty"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(cofactor, tmp_path, text, options, words):
    (tmp_path / "bad.csv.gz").write_bytes(gzip.compress(text.encode()))
    said = cofactor("cocluster", "bad.csv.gz", *options, "-o", "out", status=1).stderr
    assert "bad.csv.gz" in said.splitlines()[-1]
    assert words in said
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv.gz"]


@pytest.mark.parametrize(
    "options",
    ["--steps C,A", "--method trifase --steps A,C", "--method kmeans --smoothing 1", "--phi 0"],
)
def test_wrong_calls_exit_with_two(cofactor, options):
    assert options.split()[-2] in cofactor("cocluster", "a.csv", *options.split(), status=2).stderr


def test_ctrl_c_stops_a_fit_and_leaves_nothing(program, save, tmp_path):
    save("a.csv", image(width=60, height=60, contrast=1)[0])
    call = [program, "cocluster", "a.csv", "--starts", "100000", "--segments", "9", "-o", "out"]
    with subprocess.Popen(call, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert "observations" in process.stderr.readline()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_the_automatic_mask_finds_the_bladder(cofactor, data, read):
    table = data / "spatial" / "mouse_bladder.csv.gz"
    cofactor("cocluster", table, "--mask", "auto", "--segments", 4, "-o", "out")
    rival = pd.read_csv(data / "spatial" / "mouse_bladder.labels.csv")
    assert ((read("out/segments.csv").segment == 0) == rival.label.isin([3, 4])).mean() > 0.93


def test_a_large_image_is_searched_in_patches(cofactor):
    cofactor("simulate", "tissue", "--pixels", 70000, "--features", 40, "-o", "tissue")
    cofactor("cocluster", "tissue/data.csv", "--segments", 7, "-o", "out")
    scores = cofactor("score", "out", "--labels", "tissue/pixels.csv", "--json")
    assert json.loads(scores.stdout)["ari"] > 0.9


@pytest.mark.parametrize(
    ("name", "segments", "least"),
    [("starmap_bz5", 4, 0.8), ("starmap_bz9", 4, 0.7), ("dlpfc_151510", 7, 0.52)],
)
def test_real_tissue(cofactor, data, name, segments, least):
    def score(seed):
        table, labels = (data / "spatial" / f"{name}{end}" for end in [".csv.gz", ".labels.csv"])
        cofactor("cocluster", table, "--segments", segments, "--seed", seed, "-o", "out", "--force")
        return json.loads(cofactor("score", "out", "--labels", labels, "--json").stdout)["ari"]

    assert median(map(score, range(3))) >= least


@pytest.mark.parametrize("megabytes", [150, 250, 350])
def test_a_cap_on_the_address_space_never_hangs(program, save, tmp_path, megabytes):
    save("a.csv", image()[0])
    call = f'ulimit -v {1024 * megabytes} && exec "$0" cocluster a.csv --threads 2 -o out'
    done = subprocess.run(
        ["sh", "-c", call, program], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0 or "raise the cap" in done.stderr or "memory" in done.stderr
