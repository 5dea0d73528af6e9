"""Each kind of container gives the result of a plain array, and keeps its names."""

import tracemalloc

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from cofactor import ILSM, ISM, NMF, NTF, PCA, CofactorWarning, SpatialCoclustering
from scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def with_repeated_entries(values):
    half = sparse.csr_array(values[:, ::-1] / 2)
    indices = np.repeat(values.shape[1] - 1 - half.indices, 2)
    return sparse.csr_array((np.repeat(half.data, 2), indices, 2 * half.indptr), values.shape)


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        read_only,
        np.ndarray.tolist,
        lambda values: values.astype(">f8"),
        lambda values: values.astype(np.uint16),
        lambda values: np.repeat(values, 2, axis=1)[:, ::2],
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
        with_repeated_entries,
        pd.DataFrame,
        lambda values: pd.DataFrame(values).astype("Int64"),
        anndata.AnnData,
    ],
)
def test_containers_agree(table, convert):
    values = np.floor(table.to_numpy() * 2)
    expected = NMF(3).fit(values)
    model = NMF(3).fit(convert(values))
    assert model.relative_error_ == pytest.approx(expected.relative_error_, rel=1e-4)
    assert expected.transform(convert(values)) == pytest.approx(expected.scores_.values, abs=0.01)


@pytest.mark.parametrize("model", [NMF(3), NMF(3, transformation="log"), ISM(3)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_order_in_memory_changes_nothing(model, dtype):
    X = np.random.default_rng(0).random((600, 37)).astype(dtype)
    assert np.array_equal(model.fit_transform(np.asfortranarray(X)), model.fit_transform(X))


@pytest.mark.parametrize("unit", [1, 1e-60])
def test_compressed_columns_give_the_fit_of_compressed_rows(unit):
    X = sparse.random(700, 500, 0.5, "csr", random_state=0) * unit
    model = NMF(2, threads=3, tol=0.01)
    assert np.array_equal(model.fit_transform(X.tocsc()), model.fit_transform(X))


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_values_beyond_float32_are_kept(table, unit):
    expected = NMF(3).fit(table)
    scaled = NMF(3).fit(table * unit)
    assert scaled.reconstruction_err_ / unit == pytest.approx(
        expected.reconstruction_err_, rel=1e-3
    )


def test_every_kind_of_gap_is_missing(table):
    gaps = np.random.default_rng(0).random(table.shape) < 0.1
    expected = NMF(3).fit_transform(np.where(gaps, np.nan, table))
    assert np.array_equal(NMF(3).fit_transform(np.ma.array(table.values, mask=gaps)), expected)
    assert np.array_equal(NMF(3).fit_transform(table.astype("Float64").mask(gaps)), expected)


@pytest.mark.parametrize("model", [NMF, NTF, SpatialCoclustering, ISM])
def test_float32_is_neither_copied_nor_changed(model):
    rng = np.random.default_rng(0)
    X = np.outer(rng.random(2500), rng.random(400)).astype(np.float32)
    before, grid = X.copy(), np.indices((50, 50)).reshape(2, -1).T
    extra = {"coords": grid} if model is SpatialCoclustering else {}
    estimator = (
        model(2, 2, starts=1)
        if extra
        else model(1, transformation="log")
        if model is not NTF
        else model(1)
    )
    tracemalloc.start()
    estimator.fit(X.reshape(2500, 20, 20) if model is NTF else X, **extra)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 8
    assert np.array_equal(X, before)


def test_features_are_matched_by_name(table):
    model = NMF(3).fit(table)
    assert list(model.feature_names_in_) == list(model.loadings_.index) == list(table.columns)
    assert model.scores_.index.equals(table.index)
    expected = model.transform(table.to_numpy())
    assert model.transform(table.iloc[:, ::-1]) == pytest.approx(expected, abs=1e-4)
    with pytest.warns(CofactorWarning, match="lacks 1 of the fit's 20 features") as caught:
        model.transform(table.iloc[:, 1:])
    assert caught[0].filename == __file__


@pytest.mark.parametrize("label", [None, "sample", "patient"])
def test_a_column_of_ids_is_no_feature(table, tmp_path, label):
    table.to_csv(tmp_path / "table.csv", index_label=label)
    model = NMF(3).fit(pd.read_csv(tmp_path / "table.csv"))
    assert np.array_equal(model.scores_, NMF(3).fit_transform(table))
    assert list(model.scores_.index) == list(table.index)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(60),
        pd.Index([f"s{i}" for i in range(60)]),
        pd.date_range("2020-01-01", periods=60),
        pd.MultiIndex.from_product([range(6), list("abcdefghij")]),
    ],
)
def test_views_are_joined_on_the_index(views, index):
    rna, protein = (frame.set_axis(index) for frame in views.values())
    expected = ISM(3).fit_transform([rna.to_numpy(), protein.to_numpy()])
    scores = ISM(3).fit_transform([rna, protein.sample(frac=1, random_state=0)])
    assert scores.index.equals(index)
    assert scores.to_numpy() == pytest.approx(expected, abs=0.01 * expected.max())
    partial = ILSM(3).fit_transform({"rna": rna.iloc[10:], "protein": protein.iloc[:50]})
    assert partial.index.equals(index[10:].append(index[:10]))


@pytest.mark.parametrize("widths", [None, [20, 8]])
def test_the_index_of_a_resampled_frame_may_repeat(views, widths):
    wide = pd.concat(views.values(), axis=1).sample(frac=1, replace=True, random_state=0)
    expected = PCA(3, views=widths).fit_transform(wide.to_numpy())
    model = PCA(3, views=widths).fit(wide, labels=wide["rna0"] > 2)
    assert model.scores_.index.equals(wide.index)
    assert np.array_equal(model.scores_, expected)
    assert model.transform(wide) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(ValueError, match="is repeated"):
        PCA(3).fit([wide, wide.iloc[::-1]])


def test_views_may_be_columns_of_one_frame(views):
    expected = ISM(3).fit(views)
    wide = pd.concat(views.values(), axis=1)
    columns = {name: list(frame) for name, frame in views.items()}
    for model in ISM(3).fit(pd.concat(views, axis=1)), ISM(3, views=columns).fit(wide):
        pd.testing.assert_frame_equal(model.loadings_, expected.loadings_)


def test_new_samples_may_lack_views(views):
    model = ISM(3).fit(views)
    by_name = model.transform({"protein": views["protein"]})
    assert np.array_equal(model.transform([None, views["protein"].to_numpy()]), by_name)
    with pytest.raises(ValueError, match="by name, or all in order"):
        model.transform([views["protein"].to_numpy()])


def test_options_for_single_views(views):
    views["protein"] -= views["protein"].mean()
    views["rna"].iloc[0, 0] = np.nan
    options = {"scale": {"protein": "none"}, "transformation": {"rna": "sqrt"}, "impute": True}
    model = ILSM(3, view_weights=[2, 1], subsets=[["rna", "protein"]], **options).fit(views)
    rna, protein = model.summary_["views"]
    assert (rna["transform"], rna["weight"], protein["split"]) == ("sqrt", 2, True)
    signed = model.loadings_.loc["protein"].unstack("sign").loc[views["protein"].columns]
    difference = signed.xs("positive", 1, "sign") - signed.xs("negative", 1, "sign")
    assert model.components_[:, 20:] == pytest.approx(difference.to_numpy().T)
    assert np.isfinite(model.imputed_["rna"].loc["s0", "rna0"])
    assert len(model.view_loadings_) == 3


def test_what_goes_with_the_rows_is_joined_on_the_index(tissue):
    data = tissue.data.rename(index=lambda row: f"p{row}")
    truth = tissue.segments.set_axis(data.index)
    mask = truth != 1
    expected = SpatialCoclustering(4, 4).fit(data, mask=mask.to_numpy())
    assert np.array_equal(expected.labels_ == -1, ~mask)
    model = SpatialCoclustering(4, 4)
    model.fit(data.iloc[:, 2:], coords=data[["y", "x"]][::-1], mask=mask[::-1])
    assert np.array_equal(model.labels_, expected.labels_)
    assert model.agreement(truth[::-1]) == model.agreement(list(truth))
    assert model.agreement(truth[100:])["skipped"] == 100
    assert model.segments_.index.equals(data.index)


def test_sections_and_modalities(tissue):
    halves = {"left": tissue.data[:400], "right": tissue.data[400:]}
    expected = SpatialCoclustering(4, 4).fit(halves).segments_
    stacked = tissue.data.assign(slide=["left"] * 400 + ["right"] * 500)
    model = SpatialCoclustering(4, 4).fit(stacked, sections="slide")
    assert list(model.segments_["section"]) == list(expected["section"])
    assert list(model.segments_["segment"]) == list(expected["segment"])
    first, second = tissue.data.iloc[:, :22], tissue.data.iloc[:, 22:]
    model.fit(first, modalities={"glycans": second[::-1]})
    assert list(model.modules_["modality"].unique()) == ["data", "glycans"]
    labels = model.predict(first, modalities=[second.to_numpy()])
    assert np.mean(labels == model.labels_) > 0.95


def test_anndata_gets_the_results(tissue, tmp_path):
    values = tissue.data.iloc[:, 2:].rename(index=str)
    adata = anndata.AnnData(values, obsm={"spatial": tissue.data[["x", "y"]].to_numpy()})
    adata.layers["counts"], adata.X = adata.X, np.zeros(adata.shape)
    clusters = SpatialCoclustering(5, 4, layer="counts").fit(adata)
    factors = NMF(3, layer="counts").fit(adata)
    NMF(2, layer="counts", key_added=False).fit(adata)
    adata.write_h5ad(tmp_path / "saved.h5ad")
    adata = anndata.read_h5ad(tmp_path / "saved.h5ad")
    assert np.array_equal(clusters.labels_, SpatialCoclustering(5, 4).fit_predict(tissue.data))
    assert np.array_equal(adata.obs["cocluster_segment"].astype(int), clusters.labels_ + 1)
    assert np.array_equal(adata.var["cocluster_module"].astype(int), clusters.feature_labels_ + 1)
    assert np.array_equal(adata.obsm["X_nmf"], factors.scores_.astype(np.float32))
    part = adata[::-2, ::-3].copy()
    factors.annotate(part, "again")
    assert np.array_equal(part.obsm["X_again"], part.obsm["X_nmf"])
    assert np.array_equal(part.varm["again_loadings"], factors.components_.T[::-3])


def test_sections_as_anndata_each_get_their_own_labels(tissue):
    parts = [tissue.data[:400], tissue.data[400:].reset_index(drop=True)]
    sections = [
        anndata.AnnData(part.iloc[:, 2:].values, obs=part[["x", "y"]].rename(index=str))
        for part in parts
    ]
    labels = SpatialCoclustering(4, 4).fit_predict(sections)
    written = pd.concat([section.obs["cocluster_segment"] for section in sections])
    assert np.array_equal(written.astype(int), labels + 1)


def test_mudata_gets_the_results(views):
    views["protein"] = views["protein"][:9:-1]
    mdata = mudata.MuData({name: anndata.AnnData(frame) for name, frame in views.items()})
    model = ISM(3).fit(mdata)
    expected = ISM(3).fit(views)
    assert np.array_equal(mdata.obsm["X_ism"], expected.scores_.loc[mdata.obs_names])
    assert np.array_equal(mdata["protein"].varm["ism_loadings"], expected.loadings_.loc["protein"])
    assert np.array_equal(mdata.varm["ism_loadings"], model.components_.T)
    listed = list(mdata.mod.values())
    ISM(3, key_added="own").fit(listed)
    assert np.array_equal(listed[1].obsm["X_own"], expected.scores_[:9:-1])


def test_mudata_holds_modalities_of_an_image(tissue):
    frame = tissue.data.rename(index=lambda row: f"p{row}")
    parts = {"lipids": frame.iloc[:, 2:22], "glycans": frame.iloc[:, 22:]}
    mdata = mudata.MuData({name: anndata.AnnData(part) for name, part in parts.items()})
    mdata.obsm["spatial"] = frame[["x", "y"]].to_numpy()
    model = SpatialCoclustering(4, 3).fit(mdata)
    assert np.array_equal(mdata.obs["cocluster_segment"].astype(int), model.labels_ + 1)
    assert list(mdata["glycans"].var["cocluster_module"]) == list(
        model.modules_["module"][20:].astype(str)
    )


def test_slices_give_one_result_in_memory_and_out_of_core(tmp_path):
    values = np.random.default_rng(0).random((60, 9))
    np.save(tmp_path / "a.npy", values)
    expected = NMF(3, slices=4, memory="8M").fit(tmp_path / "a.npy").components_
    for given in (values, np.asfortranarray(values)):
        np.testing.assert_array_equal(NMF(3, slices=4).fit(given).components_, expected)
    assert not np.array_equal(NMF(3, slices=4, refine=0).fit(values).components_, expected)


def test_a_measurement_may_have_the_name_of_an_id():
    frame = pd.DataFrame({"a": [1, 2, 4], "index": [0.5, 0.7, 0.1], "cell": [3, 9, 2]})
    assert NMF(n_components=1).fit(frame).components_.shape == (1, 2)
