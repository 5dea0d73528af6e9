"""nmf, ntf and project, as a user runs them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def factors(path):
    return pd.read_csv(path, float_precision="round_trip").filter(regex=r"^factor\d").to_numpy()


def planted(rows=60, columns=25, rank=3, seed=0):
    random = np.random.default_rng(seed)
    values = random.gamma(0.7, size=(rows, rank)) @ random.gamma(0.7, size=(rank, columns))
    values *= 1 + 0.02 * random.standard_normal(values.shape)
    ids = pd.Index([f"s{i}" for i in range(rows)], name="id")
    return pd.DataFrame(values.round(5), ids, [f"g{j}" for j in range(columns)])


def write_tenx(folder, table):
    folder.mkdir()
    scipy.io.mmwrite(folder / "matrix.mtx", scipy.sparse.coo_matrix(table.to_numpy().T))
    (folder / "barcodes.tsv").write_text("".join(f"{name}\n" for name in table.index))
    (folder / "features.tsv").write_text("".join(f"{g}\t{g}\tGene Expression\n" for g in table))


def assert_same_scores(first, second):
    expected = factors(second / "scores.csv")
    np.testing.assert_allclose(factors(first / "scores.csv"), expected, atol=1e-4 * expected.max())


def test_a_stray_value_is_reported_and_leaves_the_rank_alone(cofactor, tmp_path):
    table = planted()
    table.to_csv(tmp_path / "clean.csv")
    table.iloc[3, 4] = 3 * table.to_numpy().max()
    table.to_csv(tmp_path / "stray.csv")
    assert "stray values" not in cofactor("nmf", "clean.csv", "-o", "clean").stderr
    assert "stray values" in cofactor("nmf", "stray.csv", "-o", "fit").stderr
    assert summary(tmp_path / "fit")["rank"] == 3


def test_the_files_describe_the_fit(cofactor, tmp_path):
    table = planted()
    table = table.mask(np.random.default_rng(1).random(table.shape) < 0.1)
    table.assign(x=np.arange(60) % 6, y=np.arange(60) // 6).to_csv(tmp_path / "data.csv")
    cofactor("nmf", "data.csv", "--starts", 3, "-o", "fit")
    fit = tmp_path / "fit"
    record = summary(fit)
    residual = table.to_numpy() - factors(fit / "scores.csv") @ factors(fit / "loadings.csv").T
    error = np.sqrt(np.nansum(residual**2) / np.nansum(table.to_numpy() ** 2))
    assert record["rank"] == 3
    assert record["relative_error"] == pytest.approx(error, rel=1e-4)
    assert list(pd.read_csv(fit / "scores.csv").id) == list(table.index)
    assert list(pd.read_csv(fit / "loadings.csv").feature) == list(table.columns)
    assert list(pd.read_csv(fit / "coordinates.csv").x) == list(np.arange(60) % 6)
    assert pd.read_csv(fit / "ranks.csv", index_col="rank").held_out_error.idxmin() == 3
    by_factor = pd.read_csv(fit / "factors.csv")
    assert by_factor.variance_explained.is_monotonic_decreasing
    assert by_factor.variance_explained.sum() == pytest.approx(1 - error**2)
    assert by_factor.stability.min() > 0.98
    curve = pd.read_csv(fit / "convergence.csv").error
    assert len(curve) == record["iterations"]
    assert curve.iloc[-1] == pytest.approx(error, rel=0.01)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--loss", "kl"],
        ["--l1", 0.1, "--l2-scores", 0.5],
        ["--normalize", "total", "--transform", "log", "--scale", "max"],
        ["--scale", "range", "--consensus", "--starts", 4],
    ],
)
def test_training_rows_project_onto_their_scores(cofactor, tmp_path, options):
    table = planted()
    table.to_csv(tmp_path / "data.csv")
    table.iloc[10:20, ::-1].assign(other=7.0).to_csv(tmp_path / "some.csv")
    cofactor("nmf", "data.csv", "--rank", 3, *options, "-o", "fit")
    cofactor("project", "fit", "some.csv", "-o", "new")
    expected = factors(tmp_path / "fit/scores.csv")
    found = factors(tmp_path / "new/scores.csv")
    np.testing.assert_allclose(found, expected[10:20], atol=1e-4 * expected.max())


def test_absent_features_count_as_missing_in_dense_and_sparse_data(cofactor, tmp_path):
    table = (planted() * 3).round()
    write_tenx(tmp_path / "counts", table)
    steps = ["--normalize", "total", "--transform", "log"]
    cofactor("nmf", "counts", "--rank", 3, *steps, "-o", "fit")
    table.assign(g3=np.nan, g8=np.nan).to_csv(tmp_path / "gaps.csv")
    fewer = table.drop(columns=["g3", "g8"]).assign(other=5.0).iloc[:, ::-1]
    fewer.to_csv(tmp_path / "fewer.csv")
    write_tenx(tmp_path / "sparse", fewer)
    cofactor("project", "fit", "gaps.csv", "-o", "expected")
    for name in ("fewer.csv", "sparse"):
        assert "lacks 2" in cofactor("project", "fit", name, "-o", "new", "--force").stderr
        assert_same_scores(tmp_path / "new", tmp_path / "expected")


def test_given_loadings_are_kept_or_keep_their_zeros(cofactor, tmp_path):
    planted().to_csv(tmp_path / "data.csv")
    cofactor("nmf", "data.csv", "--rank", 3, "-o", "fit")
    cofactor("nmf", "data.csv", "--start-loadings", "fit/loadings.csv", "--fixed", "-o", "fixed")
    assert_same_scores(tmp_path / "fixed", tmp_path / "fit")
    support = planted(25, 3, seed=2).set_axis(planted().columns) > 1
    support.astype(int).iloc[::-1].to_csv(tmp_path / "sets.csv")
    cofactor("nmf", "data.csv", "--start-loadings", "sets.csv", "--keep-zeros", "-o", "sets")
    loadings = factors(tmp_path / "sets/loadings.csv")
    assert loadings[~support].max() == 0 < loadings[support].mean()
    support.astype(int).iloc[1:].to_csv(tmp_path / "short.csv")
    done = cofactor("nmf", "data.csv", "--start-loadings", "short.csv", "-o", "no", status=1)
    assert "lacks 1 of the data's features, such as 'g0'" in done.stderr


@pytest.mark.parametrize(("loss", "figure"), [("squared", "relative_error"), ("kl", "divergence")])
def test_a_target_ends_the_fit_early(cofactor, tmp_path, loss, figure):
    (planted(rank=8) * 1e10).to_csv(tmp_path / "data.csv")
    call = ["nmf", "data.csv", "--rank", 6, "--loss", loss]
    cofactor(*call, "-o", "full")
    full = summary(tmp_path / "full")
    cofactor(*call, "--target-error", 1.1 * full[figure], "-o", "early")
    early = summary(tmp_path / "early")
    assert early[figure] <= 1.1 * full[figure]
    assert early["iterations"] < full["iterations"]


def test_negative_and_infinite_values_are_named(cofactor, tmp_path):
    table = planted()
    table.loc["s4", "g2"] = table.loc["s9", "g0"] = -0.001
    table.to_csv(tmp_path / "noisy.csv")
    table.clip(lower=0).to_csv(tmp_path / "clean.csv")
    cofactor("nmf", "clean.csv", "--rank", 3, "-o", "clean")
    place = "noisy.csv: 2 values are negative, the first at line 6 (s4), feature 'g2'"
    for call in (["nmf"], ["nmf", "--transform", "log"], ["project", "clean"]):
        message = cofactor(*call, "noisy.csv", "-o", "no", status=1).stderr
        assert place in message
        assert "--clip-negative" in message
    for call in (["nmf", "--rank", 3], ["project", "clean"]):
        done = cofactor(*call, "noisy.csv", "--clip-negative", "-o", "clipped", "--force")
        assert "took 2 negative values as zero" in done.stderr
        assert_same_scores(tmp_path / "clipped", tmp_path / "clean")
    cofactor("nmf", "noisy.csv", "--rank", 3, "--scale", "shift", "-o", "shifted")
    np.save(tmp_path / "infinite.npy", table.replace(-0.001, np.inf).to_numpy())
    done = cofactor("nmf", "infinite.npy", "--clip-negative", "-o", "no", status=1)
    assert "2 values are infinite, the first at row 5" in done.stderr
    assert not (tmp_path / "no").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--rank", 3, "--max-rank", 5], "--rank auto"),
        (["--fixed"], "--start-loadings"),
        (["--scale", "standard"], "negative"),
        (["--consensus", "--starts", 1], "several starts"),
    ],
)
def test_wrong_calls_are_refused_before_reading(cofactor, options, words):
    assert words in cofactor("nmf", "absent.csv", *options, "-o", "no", status=2).stderr


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_tensor_with_gaps_comes_back_and_projects(cofactor, tmp_path, order):
    random = np.random.default_rng(3)
    whole = np.einsum("ir,jr,kr,lr", *(random.random((size, 2)) for size in (12, 5, 7, 4)))
    tensor = np.where(random.random(whole.shape) < 0.2, np.nan, whole)
    np.save(tmp_path / "tensor.npy", np.asarray(tensor, order=order))
    cofactor("ntf", "tensor.npy", "-o", "fit")
    scores = factors(tmp_path / "fit/scores.csv")
    loadings = np.split(factors(tmp_path / "fit/loadings.csv"), [5, 12])
    assert scores.shape == (12, 2)
    np.testing.assert_allclose(np.einsum("ir,jr,kr,lr", scores, *loadings), whole, atol=1e-3)
    cofactor("project", "fit", "tensor.npy", "-o", "new")
    assert_same_scores(tmp_path / "new", tmp_path / "fit")
    np.save(tmp_path / "other.npy", whole[:, :, :6])
    done = cofactor("project", "fit", "other.npy", "-o", "no", status=1)
    assert "6 entries along axis 3, and the fit has 7" in done.stderr


def test_a_damaged_fit_is_refused(cofactor, tmp_path):
    planted().to_csv(tmp_path / "data.csv")
    cofactor("nmf", "data.csv", "--rank", 3, "-o", "fit")
    path = tmp_path / "fit/loadings.csv"
    loadings = pd.read_csv(path)
    for damaged in (loadings.iloc[1:], loadings.assign(factor2=-1), loadings.iloc[:, :-1]):
        damaged.to_csv(path, index=False)
        assert "loadings.csv" in cofactor("project", "fit", "data.csv", "-o", "no", status=1).stderr


def test_real_data_is_fitted_as_well_as_by_other_programs(cofactor, tmp_path, data):
    """The bounds are the errors of scikit-learn and tensorly."""
    cofactor("nmf", data / "matrices/leukemia.csv.gz", "--rank", 4, "-o", "leukemia")
    assert summary(tmp_path / "leukemia")["relative_error"] < 0.45781
    cofactor("ntf", data / "tensors/amino.npy", "--rank", 3, "--clip-negative", "-o", "amino")
    assert summary(tmp_path / "amino")["relative_error"] < 0.025145


def test_no_two_options_share_a_name(cofactor):
    names = re.findall(r"^  (?:-\w, )?--([\w-]+)", cofactor("nmf", "--help").stdout, re.MULTILINE)
    assert "ppm" in names
    assert len(names) == len(set(names))
