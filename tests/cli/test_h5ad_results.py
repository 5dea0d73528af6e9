"""Models take h5ad files as they take tables, and --h5ad gives their results back to anndata."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
from imzml_writer import write_imzml
from scipy import sparse
from test_hdf5 import annotated

PLACES = np.array([(x, y) for y in range(10) for x in range(12)])
SIDES = (PLACES[:, 0] >= 6).astype(int)
COUNTS = np.random.default_rng(0).poisson(np.array([[9, 1] * 4, [1, 9] * 4])[SIDES])
COUNTS_GIVEN = ["--segments", 2, "--modules", 2]
pytestmark = pytest.mark.filterwarnings("error::anndata.OldFormatWarning")


@pytest.fixture
def tissue(tmp_path):
    def write(values=COUNTS, **options):
        made = annotated(values, obs={"side": np.array(["left", "right"])[SIDES]})
        made.obsm["spatial"] = PLACES
        made.write_h5ad(tmp_path / "a.h5ad", **options)
        return tmp_path / "a.h5ad"

    return write


@pytest.fixture
def result(cofactor, tmp_path):
    def run(*arguments):
        cofactor(*arguments, "--h5ad", "-o", "out", "--force")
        return anndata.read_h5ad(tmp_path / "out" / "result.h5ad")

    return run


@pytest.fixture
def table(tmp_path):
    return lambda name: pd.read_csv(tmp_path / "out" / name, float_precision="round_trip")


@pytest.mark.parametrize("form", [np.float32, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
@pytest.mark.parametrize("transpose", [False, True])
def test_every_storage_gives_the_matrix(result, tissue, form, compression, transpose):
    values = np.outer(1 + np.arange(120) % 7, [1, 0, 2, 5, 0, 3])
    path = tissue(form(values), compression=compression)
    fit = result("nmf", path, "--rank", 1, *["--transpose"] * transpose)
    product = fit.obsm["X_cofactor"] @ fit.varm["loadings"].T
    assert product == pytest.approx(values.T if transpose else values, abs=1e-3)
    assert fit.obs_names[1] == ("g1" if transpose else "c1")


def test_co_clustering(cofactor, result, tissue, table):
    path = tissue()
    before = path.read_bytes()
    fit = result("cocluster", path, *COUNTS_GIVEN)
    assert path.read_bytes() == before
    assert list(fit.obs_names) == list(table("segments.csv")["id"])
    assert list(fit.obs["segment"].cat.categories) == ["1", "2"]
    assert list(fit.obs["segment"].astype(int)) == list(table("segments.csv")["segment"])
    assert list(fit.var["module"].astype(int)) == list(table("modules.csv")["module"])
    assert np.array_equal(fit.obsm["spatial"], PLACES)
    assert np.array_equal(fit.uns["cofactor"]["means"], table("means.csv"))
    assert json.loads(fit.uns["cofactor"]["summary"])["segments"] == 2
    for labels in (["a.h5ad", "--label-column", "side"], ["out/result.h5ad"]):
        scores = json.loads(cofactor("score", "out", "--json", "--labels", *labels).stdout)
        assert scores["ari"] == 1


def test_sections_with_the_same_ids(result, tissue, tmp_path):
    tissue().rename(tmp_path / "b.h5ad")
    fit = result("cocluster", tissue(), "b.h5ad", *COUNTS_GIVEN)
    assert fit.obs_names.is_unique
    assert list(fit.obs["section"]) == ["a"] * 120 + ["b"] * 120
    assert list(fit.obs["id"].iloc[[0, 120]]) == ["c0", "c0"]


def test_factors(result, tissue, table):
    fit = result("nmf", tissue(), "--rank", 2)
    factors = ["factor1", "factor2"]
    assert fit.obsm["X_cofactor"] == pytest.approx(table("scores.csv")[factors].to_numpy())
    assert fit.varm["loadings"] == pytest.approx(table("loadings.csv")[factors].to_numpy())
    assert list(fit.var_names) == list(table("loadings.csv")["feature"])
    assert np.array_equal(fit.obsm["spatial"], PLACES)


def test_peaks_become_the_matrix(result, tmp_path):
    masses = 100.5 + 50 * np.arange(8)
    spectra = [(at, masses, np.float32(row)) for at, row in zip(PLACES, COUNTS, strict=True)]
    image = result("peaks", write_imzml(tmp_path / "a.imzML", spectra))
    assert np.array_equal(image.X, COUNTS)
    assert np.array_equal(image.var_names.astype(float), masses)
    assert np.array_equal(image.obsm["spatial"], PLACES)


def test_a_formula_stays_text_and_still_matches(cofactor, result, tmp_path):
    pd.DataFrame(COUNTS[:, :3], columns=["=cmd", "@b", "c"]).to_csv(tmp_path / "t.csv", index=False)
    assert list(result("nmf", "t.csv", "--rank", 2).var_names) == ["=cmd", "@b", "c"]
    assert ",'=cmd," in (tmp_path / "out" / "loadings.csv").read_text()
    assert "warning" not in cofactor("project", "out", "t.csv", "-o", "new").stderr
