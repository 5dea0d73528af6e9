"""h5ad, h5mu and 10x h5 files, as their own libraries write them."""

import csv
import shutil

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:Cannot join columns")
COUNTS = np.random.default_rng(0).poisson(0.8, (12, 5))
PLACES = np.array([(i % 4, 10 + i // 4) for i in range(12)])


def annotated(values=COUNTS, **parts):
    made = anndata.AnnData(values, **parts)
    made.obs_names = [f"c{i}" for i in range(made.n_obs)]
    made.var_names = [f"g{i}" for i in range(made.n_vars)]
    return made


@pytest.fixture
def h5ad(tmp_path):
    def write(made, **options):
        made.write_h5ad(tmp_path / "a.h5ad", **options)
        return tmp_path / "a.h5ad"

    return write


def replace(path, name, **dataset):
    with h5py.File(path, "r+") as file:
        del file[name]
        file.create_dataset(name, **dataset)
    return path


def write_tenx(path, barcodes, types=("Gene Expression",) * 5):
    matrix = sparse.csr_matrix(COUNTS.astype(np.int32))
    parts = {"data": matrix.data, "indices": np.int64(matrix.indices), "indptr": matrix.indptr}
    parts |= {"shape": [5, 12], "barcodes": np.bytes_(barcodes)}
    parts |= {"features/name": np.bytes_(list("abcde")), "features/feature_type": np.bytes_(types)}
    with h5py.File(path, "w") as file:
        for name, values in parts.items():
            file.create_dataset(f"matrix/{name}", data=values, compression="gzip", shuffle=True)
    return path


def test_real_files(info, data):
    rows = list(csv.DictReader((data / "hdf5" / "EXPECTED.csv").read_text().splitlines()))
    for row in rows:
        path = data / "hdf5" / row["file"]
        if not row["sum"]:
            assert "no matrix X for the 10 observations x 20 features" in info(path, status=1)
            continue
        facts = info(path)["views"][row["view"]] if row["view"] else info(path)
        assert facts["observations"] == int(row["observations"])
        assert facts["features"] == int(row["features"])
        assert facts["sum"] == pytest.approx(float(row["sum"]), rel=1e-10)
    assert rows


@pytest.mark.parametrize("name", ["pbmc68k_pre0.7_compound", "pbmc68k_2025"])
def test_real_raw_and_categories(info, data, name):
    current = anndata.read_h5ad(data / "hdf5/h5ad/pbmc68k_2025.h5ad")
    facts = info(data / f"hdf5/h5ad/{name}.h5ad", "--layer=raw", "--section-column=bulk_labels")
    assert facts["sum"] == pytest.approx(current.raw.X.data.sum(dtype=float))
    assert facts["first_sections"] == list(current.obs["bulk_labels"].unique()[:5])


@pytest.mark.parametrize("name", ["anndata_0.7.8", "anndataR_example"])
@pytest.mark.filterwarnings("ignore")
def test_real_layers(info, data, name):
    path = data / f"hdf5/h5ad/{name}.h5ad"
    for layer, values in anndata.read_h5ad(path).layers.items():
        assert info(path, "--layer", layer)["sum"] == pytest.approx(values.astype(float).sum())


def test_coordinates_and_sections(info, h5ad):
    slides = {"slide": list("BBBBBBAAAAAA"), "number": [7] * 6 + [8] * 6}
    path = h5ad(annotated(obs=slides, obsm={"spatial": PLACES}))
    facts = info(path, "--section-column", "slide")
    assert facts["coordinates"] == {"x": [0, 3], "y": [10, 12]}
    assert facts["first_sections"] == ["B", "A"]
    assert info(path, "--section-column", "number")["first_sections"] == ["7", "8"]
    assert "'slide', 'number'" in info(path, "--section-column", "other", status=1)
    path = h5ad(annotated(obs={"library_id": slides["slide"]}, obsm={"spatial": PLACES}))
    assert info(path)["first_sections"] == ["B", "A"]


def test_other_places_for_coordinates(info, h5ad, cofactor):
    made = annotated(obs={"y": PLACES[:, 1], "x": pd.array(PLACES[:, 0])})
    assert info(h5ad(made))["coordinates"] == {"x": [0, 3], "y": [10, 12]}
    made.obsm["spatial"] = pd.DataFrame(PLACES + 0.5, made.obs_names, ["u", "v"])
    assert info(h5ad(made))["coordinates"] == {"x": [0.5, 3.5], "y": [10.5, 12.5]}
    made.obsm["spatial"] = np.where(PLACES == 3, np.nan, PLACES)
    assert "row 4 has a missing" in cofactor("info", h5ad(made)).stderr


def test_layers_and_raw(info, h5ad):
    made = annotated(layers={"raw": COUNTS * 3, "double": COUNTS * 2})
    made.raw = made
    path = h5ad(made[:, :3].copy())
    assert info(path, "--layer", "raw")["sum"] == COUNTS.sum()
    assert info(path, "--layer", "double")["sum"] == 2 * COUNTS[:, :3].sum()
    assert info(path, "--layer", "layers/raw")["sum"] == 3 * COUNTS[:, :3].sum()
    assert "'double', 'raw'" in info(path, "--layer", "other", status=1)


def test_modalities_with_absent_samples(info, tmp_path):
    both = mudata.MuData({"rna": annotated(), "protein": annotated()[[9, 2, 5], :2].copy()})
    both.obs["slide"] = [f"s{name}" for name in both.obs_names]
    both.obsm["spatial"] = PLACES
    both.write(tmp_path / "a.h5mu")
    views = info("a.h5mu", "--section-column", "slide")["views"]
    assert list(views) == ["rna", "protein"]
    assert views["protein"]["first_sections"] == ["sc9", "sc2", "sc5"]
    assert views["protein"]["coordinates"] == {"x": [1, 2], "y": [10, 12]}
    assert views["protein"]["sum"] == COUNTS[[9, 2, 5], :2].sum()
    assert list(info("a.h5mu", "--view", "rna")["views"]) == ["rna"]


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("tissue_positions_list.csv", ""),
        (
            "tissue_positions.csv",
            "barcode,in_tissue,array_row,array_col,pxl_row_in_fullres,pxl_col_in_fullres\n",
        ),
    ],
)
@pytest.mark.parametrize("matrix", ["raw_feature_bc_matrix.h5", "V1_filtered_feature_bc_matrix.h5"])
def test_space_ranger_folder(info, tmp_path, name, header, matrix):
    (tmp_path / "run" / "spatial").mkdir(parents=True)
    path = write_tenx(tmp_path / "run" / matrix, [f"B{i}-1" for i in range(12)])
    rows = [f"B{i}-1,{int(i < 8)},0,0,{y},{x}\n" for i, (x, y) in enumerate(PLACES)]
    (tmp_path / "run" / "spatial" / name).write_text(header + "".join(reversed(rows)))
    facts = info("run")
    assert (facts["observations"], facts["sum"]) == (8, COUNTS[:8].sum())
    assert facts["coordinates"] == {"x": [0, 3], "y": [10, 11]}
    assert info(path) == facts
    other = shutil.copy(path, tmp_path / "run" / "other_sample.h5")
    assert "coordinates" not in info(other)
    assert info(other, "--coords", "run/spatial") == facts


def test_feature_types_and_bins(info, tmp_path):
    bins = [f"s_008um_{y:05}_{x:05}-1" for x, y in PLACES]
    write_tenx(tmp_path / "a.h5", bins, ["Antibody Capture"] + ["Gene Expression"] * 4)
    views = info("a.h5")["views"]
    assert views["Antibody Capture"]["sum"] == COUNTS[:, 0].sum()
    assert views["Gene Expression"]["first_features"] == list("bcde")
    assert views["Gene Expression"]["coordinates"] == {"x": [0, 24], "y": [80, 96]}


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("X/indptr", np.int32([0] + [-5] * 12), "'indptr' does not rise"),
        ("X/indptr", np.arange(5), "/X/indptr does not fit"),
        ("X/indices", np.full(np.count_nonzero(COUNTS), 2**32), "outside the matrix"),
        ("X/indices", np.arange(3), "different lengths"),
        ("X/data", np.ones(np.count_nonzero(COUNTS), complex), "plain real numbers"),
        ("obs/_index", np.bytes_(["a", "b"]), "has 2 x 5 names"),
        ("obs/_index", np.array([b"\xe9"] * 12), "not UTF-8"),
    ],
)
def test_refusals(info, h5ad, name, values, words):
    path = h5ad(annotated(sparse.csr_matrix(COUNTS)))
    assert words in info(replace(path, name, data=values), status=1)


def test_unknown_filter_other_files_and_other_content(info, h5ad, tmp_path):
    zstd = {"compression": 32015, "allow_unknown_filter": True}
    path = replace(h5ad(annotated()), "X", shape=(12, 5), dtype="f4", **zstd)
    assert "/X is compressed with the HDF5 filter 32015 (zstd)" in info(path, status=1)
    (tmp_path / "other").write_bytes(bytes(240))
    replace(path, "X", shape=(12, 5), dtype="f4", external=[("other", 0, 240)])
    assert "stored in other files" in info(path, status=1)
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["X"] = COUNTS
    with h5py.File(path, "r+") as file:
        del file["X"]
        file["X"] = h5py.ExternalLink("b.h5", "X")
    assert "link to another file" in info(path, status=1)
    assert "not h5ad, h5mu or a 10x matrix" in info("b.h5", status=1)
