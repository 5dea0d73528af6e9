"""The package and the program give the same result, and read each other's folders."""

import pickle
import re
import subprocess
from pathlib import Path

import cofactor
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

ROOT = Path(__file__).resolve().parents[2]
MODELS = {
    "nmf": cofactor.NMF,
    "ism": cofactor.ISM,
    "ilsm": cofactor.ILSM,
    "pca": cofactor.PCA,
    "mvmds": cofactor.MVMDS,
    "gfa": cofactor.GFA,
    "mofa": cofactor.MOFA,
}


def same_tables(ours, theirs):
    names = sorted(path.name for path in theirs.iterdir())
    assert sorted(path.name for path in ours.iterdir()) == names
    for name in (name for name in names if name.endswith((".csv", ".png", ".svg"))):
        assert (ours / name).read_bytes() == (theirs / name).read_bytes(), name


@pytest.mark.parametrize("method", ["spatial", "trifase", "kmeans"])
def test_coclustering_is_the_programs(tissue, program, tmp_path, method):
    tissue.data.to_csv(tmp_path / "data.csv", index=False)
    options = ["--segments", 5, "--modules", 4, "--starts", 3, "--seed", 3, "--method", method]
    theirs = program("cocluster", "data.csv", *options)
    model = cofactor.SpatialCoclustering(5, 4, starts=3, method=method, random_state=3)
    model.fit(tissue.data).save(tmp_path / "ours")
    same_tables(tmp_path / "ours", theirs)
    loaded = cofactor.load(theirs)
    assert (loaded.segments, loaded.method, loaded.random_state) == (5, method, 3)
    assert np.array_equal(loaded.labels_, model.labels_)
    assert np.array_equal(clone(loaded).fit_predict(tissue.data), model.labels_)
    projected = pd.read_csv(program("project", "ours", "data.csv") / "segments.csv")
    assert np.array_equal(loaded.predict(tissue.data) + 1, projected["segment"])


@pytest.mark.filterwarnings("ignore:.*entries .* are missing")
@pytest.mark.parametrize("command", MODELS)
def test_factor_models_are_the_programs(views, program, tmp_path, command):
    views["protein"] = (
        views["protein"].iloc[:9:-1].assign(nearly_constant=lambda x: 1e4 + x.iloc[:, 0] / 64)
    )
    views = {"data": views["rna"]} if command == "nmf" else views
    for name, frame in views.items():
        frame.to_csv(tmp_path / f"{name}.csv")
    theirs = program(command, *(f"{name}.csv" for name in views), "--rank", 3, "--seed", 3)
    X = views.get("data", views)
    model = MODELS[command](3, random_state=3).fit(X)
    model.save(tmp_path / "ours")
    same_tables(tmp_path / "ours", theirs)
    loaded = cofactor.load(theirs)
    assert type(loaded) is type(model) and loaded.n_components == 3
    assert np.array_equal(loaded.scores_, model.scores_)
    assert np.array_equal(clone(loaded).fit(X).scores_, model.scores_)
    if command != "mvmds":
        assert np.array_equal(loaded.transform(X), pickle.loads(pickle.dumps(model)).transform(X))


@pytest.mark.filterwarnings("ignore:.*entries .* are missing")
def test_compare_is_the_programs(views, program, tmp_path):
    labels = pd.Series(np.arange(60) % 3, views["rna"].index, name="label")[::-1]
    views["rna"] = views["rna"][5:]
    for name, table in {**views, "labels": labels}.items():
        table.to_csv(tmp_path / f"{name}.csv")
    options = ["--labels", "labels.csv", "--ranks", "2-3", "--methods", "pca,ism"]
    theirs = pd.read_csv(program("compare", "rna.csv", "protein.csv", *options) / "comparison.csv")
    figures = ["method", "rank", "ari", "knn", "purity"]
    for given in views, [tmp_path / "rna.csv", tmp_path / "protein.csv"]:
        ours = cofactor.compare(given, labels, ranks=range(2, 4), methods=["pca", "ism"])
        pd.testing.assert_frame_equal(ours[figures], theirs[figures], check_dtype=False)


def test_slices_are_the_programs(table, program, tmp_path):
    np.save(tmp_path / "data.npy", table.to_numpy())
    theirs = program("nmf", "data.npy", "--rank", 3, "--slices", 4, "--refine", 2)
    model = cofactor.NMF(3, slices=4, refine=2).fit(table.to_numpy())
    model.save(tmp_path / "ours")
    same_tables(tmp_path / "ours", theirs)
    residuals = table.to_numpy() - model.inverse_transform(model.scores_)
    assert model.reconstruction_err_ == pytest.approx(np.linalg.norm(residuals), rel=1e-2)
    assert clone(cofactor.load(theirs)).fit(table).relative_error_ == model.relative_error_
    on_disk = cofactor.NMF(3, memory="200M").fit(tmp_path / "data.npy")
    assert on_disk.relative_error_ == pytest.approx(model.relative_error_, rel=0.1)


def test_every_command_has_a_counterpart():
    usage = subprocess.check_output([ROOT / "build" / "cofactor", "--help"], text=True)
    commands = set(re.findall(r"^  ([a-z]+)  ", usage, re.MULTILINE))
    others = {"cocluster", "project", "score", "peaks", "info", "report"}
    assert "nmf" in commands
    assert commands - others <= {name.lower() for name in cofactor.__all__}


def test_ntf_is_the_programs(program, tmp_path):
    tensor = np.random.default_rng(0).random((6, 5, 4), np.float32)
    np.save(tmp_path / "tensor.npy", tensor)
    (tmp_path / "labels.csv").write_text("label\na\na\nb\nb\nc\nc\n")
    theirs = program("ntf", "tensor.npy", "--rank", 2, "--labels", "labels.csv")
    cofactor.NTF(2).fit(np.asfortranarray(tensor), labels=list("aabbcc")).save(tmp_path / "ours")
    same_tables(tmp_path / "ours", theirs)
    assert cofactor.load(theirs).transform(tensor[:2]).shape == (2, 2)


@pytest.mark.parametrize("model", [cofactor.NMF(2), cofactor.ISM(2)])
def test_labels_reach_the_report(table, model, tmp_path):
    labels = pd.Series(["healthy", "treated", None] * 20, table.index)
    model.fit(table, labels=labels[::-1]).save(tmp_path / "fit")
    assert list(model.table("sample-labels")["label"]) == list(labels.fillna(""))
    assert "treated" in (tmp_path / "fit" / "report.html").read_text()


def test_a_result_is_replaced_only_by_force(table, tmp_path):
    cofactor.NMF(2).fit(table).save(tmp_path / "fit")
    other = cofactor.NMF(3).fit(table)
    with pytest.raises(OSError, match=r"(?<!-)force"):
        other.save(tmp_path / "fit")
    assert cofactor.load(tmp_path / "fit").n_components_ == 2
    other.save(tmp_path / "fit", force=True)
    assert cofactor.load(tmp_path / "fit").n_components_ == 3


def test_awkward_names_survive_a_folder(tmp_path):
    names = ["=1+1", "a,b", 'say "x"', " padded ", "007", "größe", "two\nlines"]
    frame = pd.DataFrame(np.random.default_rng(0).random((7, 7)), names, names)
    cofactor.NMF(2).fit(frame).save(tmp_path / "fit")
    loaded = cofactor.load(tmp_path / "fit")
    assert list(loaded.scores_.index) == list(loaded.loadings_.index) == names


def test_folders_that_hold_no_model_are_refused(table, program, tmp_path):
    with pytest.raises(FileNotFoundError):
        cofactor.load(tmp_path / "absent")
    with pytest.raises(ValueError, match="leaves no model"):
        cofactor.load(program("simulate", "paper", "--pixels", 50))
    cofactor.NMF(2).fit(table).save(tmp_path / "fit")
    (tmp_path / "fit" / "loadings.csv").write_text("view\n")
    with pytest.raises(ValueError, match="loadings.csv is damaged"):
        cofactor.load(tmp_path / "fit")


def test_read_imzml_gives_the_programs_table(data, program):
    path = data / "imzml" / "made_barley_seed.imzML"
    theirs = pd.read_csv(program("peaks", path, "--min-mz", 500) / "data.csv")
    ours = cofactor.read_imzml(path, min_mz=500)
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)
    assert ours.dtypes.iloc[-1] == np.float32
    chosen = cofactor.read_imzml(path, peak_list=map(float, ours.columns[-2:]))
    assert np.array_equal(chosen.iloc[:, -2:], ours.iloc[:, -2:])


@pytest.mark.parametrize("name", ["barley_seed", "starmap_bz5"])
def test_a_table_read_by_pandas_gives_the_programs_segments(data, program, name):
    path = data / "spatial" / f"{name}.csv.gz"
    theirs = cofactor.load(program("cocluster", path, "--segments", 4, "--modules", 5))
    ours = cofactor.SpatialCoclustering(4, 5).fit(pd.read_csv(path))
    assert np.array_equal(ours.labels_, theirs.labels_)
