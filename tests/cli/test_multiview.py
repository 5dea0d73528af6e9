"""ism, ilsm, their projection and their scoring, as a user runs them."""

import json

import numpy as np
import pandas as pd
import pytest

FILES = ["rna.csv", "protein.csv", "clinic.csv"]


def table(path):
    return pd.read_csv(path, index_col=0, dtype={"id": str})


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def score(cofactor, folder, labels, *more):
    return json.loads(cofactor("score", folder, "--labels", labels, "--json", *more).stdout)


@pytest.fixture
def study(tmp_path):
    """Four classes in counts, signed values and mixed units, each file in its own row order."""
    random = np.random.default_rng(0)
    classes = np.arange(120) % 4
    ids = pd.Index([f"{i:03d}" for i in range(120)], name="id")

    def signal(features):
        return random.normal(size=(4, features))[classes] + random.normal(size=(120, features)) / 2

    depths = random.uniform(0.3, 5, size=(120, 1))
    values = {
        "rna": random.poisson(depths * np.exp(signal(60))),
        "protein": signal(25),
        "clinic": (signal(12) + 9) * np.logspace(-2, 4, 12),
    }
    views = {}
    for name, numbers in values.items():
        views[name] = pd.DataFrame(numbers, ids).add_prefix(name)
        views[name].sample(frac=1, random_state=len(views)).to_csv(tmp_path / f"{name}.csv")
    pd.DataFrame({"label": classes}, ids).to_csv(tmp_path / "labels.csv")
    return views


def test_defaults_suit_each_view_and_find_the_classes(cofactor, study, tmp_path):
    said = cofactor("ism", *FILES, "-o", "out").stderr
    assert "rna: normalize total, transform log" in said
    assert "protein: normalize none, transform none, scale shift" in said
    assert "clinic: normalize none, transform none, scale range" in said
    assert summary(tmp_path / "out")["rank"] in (4, 5)
    assert list(table(tmp_path / "out/scores.csv").index) == list(table(tmp_path / "rna.csv").index)
    loadings = table(tmp_path / "out/loadings.csv")
    assert list(loadings.feature) == [name for view in study.values() for name in view]
    assert (loadings.filter(like="factor") == 0).to_numpy().mean() > 0.1
    variance = table(tmp_path / "out/variance.csv")
    assert np.allclose(variance.filter(like="factor").sum(axis=1), variance.total)
    found = score(cofactor, "out", "labels.csv")
    assert (found["ari"], found["knn"], found["found_classes"]) == (1, 1, 4)


def test_steps_and_weights_can_be_set_per_view(cofactor, study, tmp_path):
    options = ["--scale", "max,protein=none", "--transform", "rna=sqrt", "--view-weights", "1,4,1"]
    cofactor("ism", *FILES, "--rank", 4, "--raw", *options, "-o", "out")
    views = summary(tmp_path / "out")["views"]
    assert [view["scale"] for view in views] == ["max", "none", "max"]
    assert [view["transform"] for view in views] == ["sqrt", "none", "none"]
    assert [view["multiplier"] for view in views] == [1, 2, 1]
    loadings = table(tmp_path / "out/loadings.csv").loc["protein"]
    assert list(loadings.sign) == ["positive"] * 25 + ["negative"] * 25
    scores = table(tmp_path / "out/scores.csv").loc[study["protein"].index]
    parts = np.hstack([study["protein"].clip(0), (-study["protein"]).clip(0)]) * 2
    residuals = parts - scores.to_numpy() @ loadings.filter(like="factor").to_numpy().T
    error = np.linalg.norm(residuals) / np.linalg.norm(parts)
    assert error == pytest.approx(views[1]["relative_error"], abs=1e-4)


@pytest.mark.parametrize("method", ["ism", "ilsm"])
def test_projection_replays_the_fit(cofactor, study, tmp_path, method):
    study["protein"].iloc[30:].to_csv(tmp_path / "protein.csv")
    cofactor(method, *FILES, "--rank", 4, "--scale", "protein=sd", "-o", "fit")
    fitted = table(tmp_path / "fit/scores.csv")
    cofactor("project", "fit", *FILES, "-o", "again")
    assert table(tmp_path / "again/scores.csv").equals(fitted)

    study["clinic"].iloc[:5, ::-1].to_csv(tmp_path / "first.csv")
    study["rna"].iloc[:5].assign(novel=900).to_csv(tmp_path / "second.csv")
    said = cofactor("project", "fit", "first.csv", "second.csv", "-o", "few").stderr
    assert "first.csv is the view 'clinic'" in said
    few = table(tmp_path / "few/scores.csv")
    assert np.allclose(few, fitted.loc[few.index], atol=1e-4)

    study["rna"].iloc[:, 10:].to_csv(tmp_path / "short.csv")
    said = cofactor("project", "fit", "short.csv", "-o", "short").stderr
    assert "lacks 10 of the fit's 60 features" in said
    assert score(cofactor, "short", "labels.csv")["knn"] > 0.95


def test_ilsm_scores_and_imputes_samples_that_lack_views(cofactor, study, tmp_path):
    study["rna"].iloc[:80].to_csv(tmp_path / "rna.csv")
    study["clinic"].iloc[40:].to_csv(tmp_path / "clinic.csv")
    cofactor("ilsm", *FILES, "--rank", 4, "--impute", "-o", "out")
    subsets = [subset["views"] for subset in summary(tmp_path / "out")["subsets"]]
    assert subsets == [["rna", "protein"], ["protein", "clinic"]]
    assert list(table(tmp_path / "out/presence.csv").sum()) == [80, 120, 80]
    assert score(cofactor, "out", "labels.csv")["ari"] == 1
    truth = study["clinic"]
    errors = (table(tmp_path / "out/imputed-clinic.csv").loc[truth.index] - truth) / truth.std()
    assert errors.iloc[40:].abs().max().max() < 1e-4
    assert (errors.iloc[:40] ** 2).mean().mean() < 0.5
    assert not (tmp_path / "out/imputed-protein.csv").exists()

    cofactor(
        "ilsm", *FILES, "--rank", 4, "--subset", "rna,clinic", "--subset", "protein", "-o", "own"
    )
    assert [subset["samples"] for subset in summary(tmp_path / "own")["subsets"]] == [40, 120]


def test_views_with_equal_features_are_told_apart_by_name(cofactor, study, tmp_path):
    study["protein"].to_csv(tmp_path / "left.csv")
    (-study["protein"]).to_csv(tmp_path / "right.csv")
    cofactor("ism", "left.csv", "right.csv", "--rank", 4, "-o", "fit")
    for name in ("new_right.csv", "other.csv"):
        study["protein"].to_csv(tmp_path / name)
    assert "the view 'right'" in cofactor("project", "fit", "new_right.csv", "-o", "a").stderr
    assert "several" in cofactor("project", "fit", "other.csv", "-o", "b", status=1).stderr


def test_views_without_ids_are_joined_and_scored_by_coordinates(cofactor, study, tmp_path):
    places = {"x": np.arange(120) % 12, "y": np.arange(120) // 12}
    study["rna"].assign(**places).to_csv(tmp_path / "a.csv", index=False)
    study["protein"].assign(**places)[::-1].to_csv(tmp_path / "b.csv", index=False)
    labels = table(tmp_path / "labels.csv").assign(**places)
    labels.sample(frac=1, random_state=0).to_csv(tmp_path / "regions.csv")
    cofactor("ism", "a.csv", "b.csv", "--rank", 4, "-o", "out")
    assert score(cofactor, "out", "regions.csv")["ari"] == 1


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda view: pd.concat([view, view[:1]]), ["'000'", "bad.csv"]),
        (lambda view: view.rename(index="s{}".format), ["'s000'", "rna.csv"]),
        (lambda view: view.mask(view == view.iloc[2, 3], np.inf), ["line 4", "'protein3'"]),
        (lambda view: view.assign(label=np.arange(120) % 4), ["--drop label"]),
        (lambda view: view * 0, ["bad: no feature differs"]),
    ],
)
def test_a_bad_view_is_explained(cofactor, study, tmp_path, spoil, words):
    spoil(study["protein"]).to_csv(tmp_path / "bad.csv")
    said = cofactor("ism", "rna.csv", "bad.csv", "-o", "out", status=1).stderr
    assert all(word in said for word in words), said
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["labels.csv"], 1, "--labels"),
        (["--scale", "dna=max"], 2, "no view 'dna'"),
        (["--scale", "most"], 2, "not 'most'"),
        (["--view-weights", "1,2"], 2, "2 values for 3 views"),
        (["--view-weights", "rna=0"], 2, "leave it out"),
        (["--transform", "log"], 1, "protein: the values are signed"),
        (["--subset", "rna,protein"], 2, "clinic is in no subset"),
    ],
)
def test_a_wrong_call_is_explained(cofactor, study, options, status, words):
    assert words in cofactor("ilsm", *FILES, "--rank", 3, *options, status=status).stderr


def test_labels_under_another_heading_are_refused(cofactor, study, tmp_path):
    table(tmp_path / "labels.csv").add_prefix("true ").to_csv(tmp_path / "labels.csv")
    assert "labels.csv" in cofactor("ism", *FILES, "labels.csv", status=1).stderr


def test_a_reordered_model_is_refused(cofactor, study, tmp_path):
    cofactor("ism", *FILES, "--rank", 3, "-o", "fit")
    table(tmp_path / "fit/loadings.csv")[::-1].to_csv(tmp_path / "fit/loadings.csv")
    assert "loadings.csv" in cofactor("project", "fit", *FILES, status=1).stderr


@pytest.mark.parametrize(
    ("name", "rank", "ari", "knn"),
    [("digits", 10, 0.78, 0.96), ("signature915", 16, 0.83, 0.985), ("tcga_breast", 10, 0.5, 0.92)],
)
def test_real_classes_are_found(cofactor, data, name, rank, ari, knn):
    folder = data / "multiview" / name
    views = sorted(path for path in folder.iterdir() if path.stem != "labels")
    cofactor("ism", *views, "--rank", rank, "-o", "out")
    found = score(cofactor, "out", folder / "labels.csv", "--purity-starts", 0)
    assert found["ari"] > ari
    assert found["knn"] > knn
