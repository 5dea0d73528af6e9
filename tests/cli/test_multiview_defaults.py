"""Default preprocessing, rank and joining of ism on awkward but ordinary views."""

import json

import numpy as np
import pandas as pd
import pytest

CLASSES = np.arange(160) % 4
IDS = pd.Index([f"s{i}" for i in range(160)], name="id")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def signal(random):
    def draw(features):
        return random.normal(size=(4, features))[CLASSES] + random.normal(size=(160, features))

    return draw


@pytest.fixture
def save(tmp_path):
    def write(name, values, ids=IDS):
        view = pd.DataFrame(values, ids).add_prefix(name)
        view.sample(frac=1, random_state=ord(name[0])).to_csv(tmp_path / f"{name}.csv")
        return f"{name}.csv"

    return write


@pytest.fixture
def fit(cofactor, tmp_path):
    """The summary of a default fit, with its agreement with the classes."""
    pd.DataFrame({"label": CLASSES}, IDS).to_csv(tmp_path / "labels.csv")

    def run(*views):
        cofactor("ism", *views, "-o", "out")
        found = cofactor("score", "out", "--labels=labels.csv", "--purity-starts=0", "--json")
        return json.loads((tmp_path / "out/summary.json").read_text()) | json.loads(found.stdout)

    return run


@pytest.mark.parametrize(("features", "normalize"), [(60, "none"), (150, "total")])
def test_intensities_are_logged(fit, save, signal, random, features, normalize):
    found = fit(save("a", np.exp(signal(features) + random.normal(15, 2, features))))
    assert [found["views"][0][step] for step in ("normalize", "transform")] == [normalize, "log"]
    assert found["knn"] > 0.97


def test_mixed_units_are_not_taken_for_intensities(fit, save, signal):
    found = fit(save("a", (signal(30) + 9) * np.logspace(-2, 4, 30)))
    assert found["views"][0]["transform"] == "none"


def test_a_view_of_one_feature_gets_a_factor_and_hides_none(fit, save, signal, random, tmp_path):
    found = fit(save("a", signal(40)), save("b", random.integers(0, 2, 160)))
    assert (found["rank"], found["added_factors"]) == (5, 1)
    assert "The fit has 1 more" in (tmp_path / "out/report.html").read_text()
    assert found["knn"] > 0.95


def test_a_view_of_few_samples_does_not_lower_the_rank(fit, save, signal):
    assert fit(save("a", signal(40)), save("b", signal(40)[:3], IDS[:3]))["rank"] == 4


@pytest.mark.parametrize("factor", [1000, 0])
def test_a_sample_in_another_unit_spoils_no_other(cofactor, fit, save, signal, tmp_path, factor):
    values = signal(40) + 30
    values[7] *= factor
    views = [save("a", values), save("b", signal(6))]
    found = fit(*views)
    assert "far from the others" in found["warnings"][0]
    assert found["rank"] >= 4
    assert found["knn"] > 0.95
    cofactor("project", "out", *views, "-o", "again")
    scores = [pd.read_csv(tmp_path / name / "scores.csv", index_col=0) for name in ("out", "again")]
    assert np.allclose(*scores, atol=1e-5)


def test_markers_of_single_samples_are_not_limited(fit, save, random):
    view = save("a", random.normal(size=(160, 160)) + 40 * np.eye(160))
    assert not fit(view, "--rank=2")["warnings"]


def test_sample_numbers_are_not_paired_by_position(cofactor, save, signal):
    numbers = pd.Index(1000 + 7 * np.arange(160), name="subject")
    views = [save(name, signal(10), numbers) for name in "ab"]
    assert "--id-column" in cofactor("ism", *views, "-o", "out", status=1).stderr
    assert "by id" in cofactor("ism", *views, "--id-column=subject", "--rank=2", "-o", "out").stderr


def test_doubtful_joins_are_named(cofactor, save, signal, tmp_path):
    def said(*views, status=0):
        return cofactor("ism", *views, "--rank=2", "-o", "out", "--force", status=status).stderr

    first = save("a", signal(10))
    assert "warning" not in said(first, save("b", signal(10)[:20], IDS[:20]))
    misspelt = IDS.where(np.arange(160) < 2, IDS + "-1")
    assert "only 2 of the 160 rows" in said(first, save("b", signal(10), misspelt))
    pd.DataFrame(signal(10)).add_prefix("c").to_csv(tmp_path / "c.csv", index=False)
    assert "paired by position" in said(first, "c.csv")
    for name in "de":
        pd.DataFrame(signal(10), IDS).add_prefix(name).T.to_csv(tmp_path / f"{name}.csv")
    assert "--transpose" in said("d.csv", "e.csv", status=1)


def test_projection_names_another_unit_or_orientation(cofactor, fit, save, signal, tmp_path):
    values = signal(20)
    fit(save("a", values))
    assert "warning" not in cofactor("project", "out", "a.csv", "-o", "same").stderr
    assert "units" in cofactor("project", "out", save("a", 1000 * values), "-o", "other").stderr
    pd.read_csv(tmp_path / "a.csv", index_col=0).T.to_csv(tmp_path / "a.csv")
    assert "--transpose" in cofactor("project", "out", "a.csv", "-o", "turned", status=1).stderr


def test_labels_that_never_repeat_are_refused(cofactor, fit, save, signal, tmp_path):
    fit(save("a", signal(20)))
    pd.DataFrame({"label": IDS}, IDS).to_csv(tmp_path / "names.csv")
    assert "share a label" in cofactor("score", "out", "--labels=names.csv", status=1).stderr
