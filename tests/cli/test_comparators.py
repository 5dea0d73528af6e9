"""pca, mvmds, gfa, mofa, their projection and compare, as a user runs them."""

import json

import naive_comparators as naive
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

FILES = ["a.csv", "b.csv"]
IDS = pd.Index([f"{i:03d}" for i in range(60)], name="id")


def table(path):
    return pd.read_csv(path, index_col=0, dtype={"id": str})


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def assert_same_factors(ours, theirs, tolerance):
    """Up to their order and signs."""
    ours = np.asarray(ours)
    assert ours.shape == theirs.shape
    for column in theirs.T:
        distances = [np.abs(ours.T - sign * column).max(axis=1).min() for sign in (1, -1)]
        assert min(distances) < tolerance


@pytest.fixture
def write(tmp_path):
    """Write two views of three classes, with flaws that are chosen by name."""

    def views(*flaws):
        random = np.random.default_rng(0)
        classes = np.arange(60) % 3
        scores = 2 * np.eye(3)[classes] + random.normal(size=(60, 3)) / 3
        a, b = (
            scores @ random.normal(size=(3, n)) + random.normal(size=(60, n)) / 2 for n in (30, 21)
        )
        if "binary" in flaws:
            a = (a > a.mean(axis=0) + 0.5).astype(float)
        if "gaps" in flaws:
            a[random.random(a.shape) < 0.15] = np.nan
            b[random.random(b.shape) < 0.6] = np.nan
        if "absent" in flaws:
            b[::5] = np.nan
        a, b = a.round(3), b.round(3)
        pd.DataFrame(a, IDS).add_prefix("a").to_csv(tmp_path / "a.csv")
        pd.DataFrame(b, IDS).add_prefix("b").dropna(how="all")[::-1].to_csv(tmp_path / "b.csv")
        pd.DataFrame({"label": classes}, IDS).to_csv(tmp_path / "labels.csv")
        return [a, b]

    return views


def test_pca_is_the_svd_of_the_joined_views(cofactor, write, tmp_path):
    views = write("gaps", "absent")
    said = cofactor("pca", *FILES, "--rank", 4, "-o", "out").stderr
    assert "stand at their features' means" in said
    scores = table(tmp_path / "out/scores.csv").to_numpy()
    np.testing.assert_allclose(scores, naive.principal_scores(views, 4), atol=1e-5)
    data = np.hstack([view - np.nanmean(view, axis=0) for view in views])
    misfit = data - scores @ table(tmp_path / "out/loadings.csv").filter(like="factor").to_numpy().T
    expected = np.sqrt(np.nansum(misfit**2) / np.nansum(data**2))
    assert summary(tmp_path / "out")["relative_error"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("transposed", [False, True])
def test_a_large_offset_in_a_file_changes_nothing(cofactor, tmp_path, transposed):
    values = np.random.default_rng(2).normal(size=(1100, 3)) @ np.arange(-90, 90).reshape(3, 60) % 7
    shifted = pd.DataFrame(values + 1e9 * (np.arange(60) % 2)).add_prefix("f").rename("s{}".format)
    (shifted.T if transposed else shifted).to_csv(tmp_path / "far.csv")
    cofactor("pca", "far.csv", "--rank", 2, *["--transpose"][:transposed], "-o", "out")
    scores = table(tmp_path / "out/scores.csv")
    assert_same_factors(scores, naive.principal_scores([values], 2), 1e-2)
    cofactor("project", "out", "far.csv", *["--transpose"][:transposed], "-o", "new")
    np.testing.assert_allclose(table(tmp_path / "new/scores.csv"), scores, atol=1e-4)


def test_signed_values_with_long_tails_are_left_as_they_are(cofactor, tmp_path):
    random = np.random.default_rng(3)
    values = random.lognormal(2, 2.5, size=(600, 20)) * random.choice([-1, 1], size=(600, 20))
    np.save(tmp_path / "tails.npy", values)
    cofactor("pca", "tails.npy", "--rank", 2, "-o", "out")
    assert_same_factors(table(tmp_path / "out/scores.csv"), naive.principal_scores([values], 2), 1)


def test_sparse_counts_are_normalized_logged_and_standardized(cofactor, tmp_path):
    random = np.random.default_rng(1)
    counts = random.poisson(random.gamma(0.5, size=(400, 4)) @ random.gamma(0.4, size=(4, 200)))
    counts[:, 0] += 1
    scipy.io.mmwrite(tmp_path / "counts.mtx", scipy.sparse.csr_matrix(counts))
    cofactor("pca", "counts.mtx", "--rank", 3, "--scale", "standard", "-o", "out")
    totals = counts.sum(axis=1, keepdims=True)
    logs = np.log1p(counts / totals * np.sort(totals, axis=0)[200])
    scores = table(tmp_path / "out/scores.csv")
    assert_same_factors(scores, naive.principal_scores([logs / logs.std(axis=0)], 3), 2e-3)
    cofactor("project", "out", "counts.mtx", "-o", "new")
    np.testing.assert_allclose(table(tmp_path / "new/scores.csv"), scores, atol=1e-4)


def test_mvmds_is_that_of_the_distance_matrices(cofactor, write, tmp_path):
    views = write()
    cofactor("mvmds", *FILES, "--rank", 4, "-o", "out")
    assert_same_factors(table(tmp_path / "out/scores.csv"), naive.mvmds(views, 4), 1e-5)
    assert "no model to project" in cofactor("project", "out", *FILES, status=1).stderr


@pytest.mark.parametrize("flaws", [(), ("absent",), ("gaps", "absent")])
def test_gfa_follows_its_equations_and_rotation_gets_there_sooner(cofactor, write, tmp_path, flaws):
    views = write(*flaws)
    call = ["gfa", *FILES, "--raw", "--rank", 3, "--starts", 1, "--tolerance", 1e-8]
    cofactor(*call, "--no-rotation", "-o", "plain")
    bounds = table(tmp_path / "plain/convergence.csv")["bound"]
    np.testing.assert_allclose(bounds[:20], list(naive.gfa(views, 3, 20)), rtol=1e-5)
    cofactor(*call, "-o", "rotated")
    rotated = table(tmp_path / "rotated/convergence.csv")["bound"]
    assert len(rotated) < len(bounds) / 2
    assert rotated.iloc[-1] > bounds.iloc[-1] - 0.01


@pytest.mark.parametrize("spike_slab", [False, True])
@pytest.mark.parametrize(
    "flaws", [("absent",), ("gaps", "absent"), ("binary",), ("binary", "gaps")]
)
def test_mofa_follows_its_equations(cofactor, write, tmp_path, flaws, spike_slab):
    views = write(*flaws)
    options = ["--tolerance", 0, "--max-iterations", 55, *["--spike-slab"][:spike_slab]]
    assert "not converged" in cofactor("mofa", *FILES, "--rank", 2, *options, "-o", "out").stderr
    scores, bounds, models = naive.mofa(views, 2, 55, spike_slab)
    np.testing.assert_allclose(table(tmp_path / "out/convergence.csv")["bound"], bounds, rtol=1e-5)
    assert_same_factors(table(tmp_path / "out/scores.csv"), scores, 1e-3)
    model, shares = models[1], table(tmp_path / "out/variance.csv").loc["b"]

    def share(factors):
        misfit = model.seen * (model.data - scores[:, factors] @ model.means[:, factors].T)
        return 1 - (misfit**2).sum() / (model.data**2).sum()

    np.testing.assert_allclose(sorted(shares[:2]), sorted([share([0]), share([1])]), atol=1e-4)
    assert shares["total"] == pytest.approx(share([0, 1]), abs=1e-4)


@pytest.mark.parametrize("method", ["pca", "gfa", "mofa"])
def test_a_saved_fit_places_new_samples(cofactor, write, tmp_path, method):
    write("binary", "gaps", "absent")
    tolerance = ["--tolerance", 1e-9] if method == "mofa" else []
    cofactor(method, *FILES, "--rank", 2, *tolerance, "-o", "out")
    scores = table(tmp_path / "out/scores.csv")
    for name in FILES:
        new = table(tmp_path / name).filter(IDS[:20], axis=0).iloc[:, ::-1].assign(extra=1.5)
        new.to_csv(tmp_path / f"new_{name}", index_label="id")
    cofactor("project", "out", "new_b.csv", "new_a.csv", "-o", "new")
    new = table(tmp_path / "new/scores.csv").sort_index()
    np.testing.assert_allclose(new, scores[:20], atol=2e-3 if method == "mofa" else 1e-5)
    cofactor("project", "out", "new_a.csv", "-o", "one")
    alone = table(tmp_path / "one/scores.csv")
    np.testing.assert_allclose(alone[::5], new[::5], atol=1e-4)

    features = tmp_path / "out/features.csv"
    features.write_text("".join(features.read_text().splitlines(keepends=True)[:-1]))
    assert "features.csv" in cofactor("project", "out", *FILES, status=1).stderr


@pytest.mark.parametrize("method", ["pca", "mvmds", "gfa", "mofa"])
def test_degenerate_input_gives_a_model_and_a_message(cofactor, write, tmp_path, method):
    write()
    table(tmp_path / "a.csv")[:5].assign(flat=3, empty=np.nan).to_csv(tmp_path / "few.csv")
    said = cofactor(method, "few.csv", "--rank", 20, "-o", "out").stderr
    assert "2 of the features are constant or wholly missing" in said
    assert "only 4 directions" in said
    for name in ("scores", "loadings", "variance"):
        assert np.isfinite(table(tmp_path / f"out/{name}.csv").filter(like="factor")).all(axis=None)


def test_a_stray_value_does_not_decide_mofa(cofactor, write, tmp_path):
    write()
    cofactor("mofa", *FILES, "--rank", 3, "-o", "clean")
    view = table(tmp_path / "a.csv")
    view.iloc[7, 4] = 1e12
    view.to_csv(tmp_path / "a.csv")
    assert "scaled down" in cofactor("mofa", *FILES, "--rank", 4, "-o", "out").stderr
    clean, stray = (table(tmp_path / f"{name}/variance.csv") for name in ("clean", "out"))
    assert stray.loc["b", "total"] == pytest.approx(clean.loc["b", "total"], abs=0.01)


def test_mofa_drops_factors_down_to_the_last(cofactor, write, tmp_path):
    write()
    assert "dropped 8 of 10" in cofactor("mofa", *FILES, "--drop-below", 0.1, "-o", "two").stderr
    said = cofactor("mofa", *FILES, "--drop-below", 0.99, "-o", "one").stderr
    assert "the last factor is kept" in said
    assert table(tmp_path / "one/scores.csv").std().tolist() == [pytest.approx(1, abs=0.5)]


def test_likelihoods_are_set_by_view(cofactor, write, tmp_path):
    write("binary")
    for options, expected in [([], "bernoulli"), (["--likelihood", "a=gaussian"], "gaussian")]:
        cofactor("mofa", *FILES, *options, "-o", "out", "--force")
        views = summary(tmp_path / "out")["views"]
        assert [view["likelihood"] for view in views] == [expected, "gaussian"]
    assert (
        "b: a Bernoulli" in cofactor("mofa", *FILES, "--likelihood", "bernoulli", status=1).stderr
    )
    assert "gaussian" in cofactor("mofa", *FILES, "--likelihood", "poisson", status=2).stderr


def test_compare_scores_each_method_as_its_own_command_would(cofactor, write, tmp_path):
    write("absent")
    done = cofactor("compare", *FILES, "--labels", "labels.csv", "--ranks", "2-3,99", "-o", "out")
    assert "ranks above 51 are left out" in done.stderr
    assert done.stderr.count("stand at their features' means") == 1
    trials = pd.read_csv(tmp_path / "out/comparison.csv").set_index(["method", "rank"])
    methods = ["pca", "mvmds", "gfa", "mofa", "nmf", "ism"]
    assert list(trials.index) == [(method, rank) for method in methods for rank in (2, 3)]
    assert (trials["ari"].groupby("method").max() > 0.9).all() and (trials["seconds"] > 0).all()
    best = pd.read_csv(tmp_path / "out/best-scores.csv", dtype={"id": str})
    ranks = {row["method"]: row["rank"] for row in summary(tmp_path / "out")["best"]}
    for method in ("gfa", "ism"):
        cofactor(method, *FILES, "--rank", ranks[method], "-o", method)
        kept = best[best["method"] == method].set_index("id").filter(like="factor").dropna(axis=1)
        np.testing.assert_allclose(kept, table(tmp_path / method / "scores.csv"))
        scored = json.loads(cofactor("score", method, "--labels", "labels.csv", "--json").stdout)
        for figure in ("ari", "knn", "purity"):
            assert trials.loc[(method, ranks[method]), figure] == pytest.approx(scored[figure])
    maps = pd.read_csv(tmp_path / "out/maps.csv")
    assert len(maps) == 6 * 60 and (maps["label"] == maps["id"] % 3).all()
    spreads = (
        maps.groupby(["method", "label"])[["x", "y"]].var().sum(axis=1).groupby("method").max()
    )
    assert (spreads < maps.groupby("method")[["x", "y"]].var().sum(axis=1)).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--labels"),
        (["--labels", "labels.csv", "--ranks", "5-2"], "'5-2'"),
        (["--labels", "labels.csv", "--methods", "pca,umap"], "umap"),
    ],
)
def test_compare_refuses_wrong_calls(cofactor, write, options, words):
    write()
    assert words in cofactor("compare", *FILES, *options, status=2).stderr


@pytest.mark.parametrize(
    ("options", "iterations", "bounds", "scores"),
    [
        ([], 46, (-802559.88804, -134990.14540, -117452.35839), (2.077994, -0.531096, 0.147540)),
        (
            ["--spike-slab"],
            63,
            (-807819.88804, -140366.94484, -117491.96111),
            (1.884487, 0.130594, -0.104436),
        ),
    ],
)
def test_mofa_matches_mofapy2(cofactor, data, tmp_path, options, iterations, bounds, scores):
    files = [data / f"multiview/tcga_breast/{name}.csv" for name in ("mrna", "mirna", "protein")]
    cofactor("mofa", *files, *options, "-o", "out")
    found, curve = summary(tmp_path / "out"), table(tmp_path / "out/convergence.csv")["bound"]
    assert found["iterations"] == iterations
    np.testing.assert_allclose(
        [found["starting_bound"], curve[1], found["bound"]], bounds, rtol=1e-8
    )
    first = table(tmp_path / "out/scores.csv").iloc[0]
    assert all((first - score).abs().min() < 1e-5 for score in scores)


def test_mvmds_matches_mvlearn_and_gfa_reaches_the_bound_of_ccagfa(cofactor, data, tmp_path):
    files = [data / f"multiview/nutrimouse/{name}.csv" for name in ("gene", "lipid")]
    cofactor("mvmds", *files, "--rank", 4, "-o", "mvmds")
    first = table(tmp_path / "mvmds/scores.csv").iloc[0].abs()
    np.testing.assert_allclose(first, [0.10597755, 0.23693397, 0.08071463, 0.13188516], atol=1e-7)
    cofactor("gfa", *files, "--rank", 6, "-o", "gfa")
    assert -6608.7302 < summary(tmp_path / "gfa")["bound"] < -6607
