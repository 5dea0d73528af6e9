"""NumPy and MatrixMarket files, and 10x folders."""

import gzip

import numpy as np
import pytest

BANNER = "%%MatrixMarket matrix coordinate real general\n"


def size_and_sum(facts):
    return facts["observations"], facts["features"], facts["sum"]


@pytest.mark.parametrize(
    "kind", ["f2", "f4", "f8", ">f4", ">i2", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
)
@pytest.mark.parametrize("order", "CF")
def test_npy_types(info, tmp_path, kind, order):
    array = np.array([[1, 0, 7.5], [-2 * ("u" not in kind), 100, 0]]).astype(kind, order=order)
    np.save(tmp_path / "a.npy", array)
    values = array.astype(float)
    assert size_and_sum(info("a.npy")) == (2, 3, values.sum())
    assert size_and_sum(info("a.npy", "--drop", "feature2")) == (2, 2, values[:, ::2].sum())
    assert size_and_sum(info("a.npy", "--transpose", "--drop", "feature2")) == (
        3,
        1,
        values[0].sum(),
    )


def test_npy_coordinates_and_tensors(info, tmp_path):
    np.save(tmp_path / "a.npy", np.ones((3, 4)))
    np.save(tmp_path / "c.npy", np.asfortranarray([[1, 10], [2, 20], [3, 30]]))
    assert info("a.npy", "--coords", "c.npy")["coordinates"] == {"x": [1, 3], "y": [10, 30]}
    np.save(tmp_path / "t.npy", np.ones((2, 3, 4)))
    assert info("t.npy")["shape"] == [2, 3, 4]


@pytest.mark.parametrize("array", [np.array([["a"]]), np.ones((2, 2), complex), np.ones((0, 3))])
def test_npy_without_real_numbers(info, tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    assert "the array" in info("a.npy", status=1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BANNER + "% note\n2 3 3\n2 3 1.5\n1 1 2\n2 3 1e1\n", (2, 3, 13.5)),
        (BANNER.replace("real", "pattern") + "2 3 2\r\n1 1\r\n 2\t2 \r\n", (2, 3, 2)),
        (BANNER.replace("general", "symmetric") + "2 2 2\n1 1 1\n2 1 5\n", (2, 2, 11)),
        (BANNER.replace("coordinate", "array") + "2 1\n4\nnan\n", (2, 1, 4)),
        (BANNER + "2 3 0\n", (2, 3, 0)),
    ],
)
def test_matrix_market(info, tmp_path, text, expected):
    (tmp_path / "m.mtx").write_text(text)
    assert size_and_sum(info("m.mtx")) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BANNER + "2 3 1\n3 1 1\n", "line 3: row 3 is not between 1 and 2"),
        (BANNER + "2 3 1\n1 0 1\n", "column 0"),
        (BANNER + "2 3 1\n1 1\n", "line 3 should hold 3 numbers"),
        (BANNER + "2 3 2\n1 1 1\n", "ends after 1"),
        (BANNER + "2 3 1\n1 1 1\n1 2 1\n", "line 4 is past"),
        (BANNER.replace("real", "complex") + "1 1 0\n", "line 1"),
    ],
)
def test_bad_matrix_market(info, tmp_path, text, words):
    (tmp_path / "m.mtx").write_text(text)
    assert words in info("m.mtx", status=1)


@pytest.fixture
def run_folder(tmp_path):
    matrix = tmp_path / "run" / "filtered_feature_bc_matrix"
    matrix.mkdir(parents=True)
    entries = "3 3 5\n2 1 1\n1 1 2\n3 1 40\n2 2 4\n1 3 8\n"
    (matrix / "matrix.mtx.gz").write_bytes(gzip.compress((BANNER + entries).encode()))
    (matrix / "barcodes.tsv").write_text("A-1\nC-1\nG-1\n")
    (matrix / "features.tsv").write_text(
        "E1\tApp\tGene Expression\nE2\tMbp\tGene Expression\nP1\tCD3\tAntibody Capture\n"
    )
    return matrix.parent


def test_feature_types_are_views(info, run_folder):
    views = info(run_folder)["views"]
    assert size_and_sum(views["Gene Expression"]) == (3, 2, 15)
    assert views["Gene Expression"]["first_features"] == ["App", "Mbp"]
    assert size_and_sum(info(run_folder, "--view", "Antibody Capture")) == (3, 1, 40)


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
def test_spots_off_the_tissue_are_left_out(info, run_folder, name, header):
    (run_folder / "spatial").mkdir()
    (run_folder / "spatial" / name).write_text(
        header + "T-1,0,0,0,5,5\nG-1,1,0,2,10,300\nC-1,0,1,1,20,200\nA-1,1,1,3,30,100\n"
    )
    facts = info(run_folder, "--view", "Gene Expression")
    assert size_and_sum(facts) == (2, 2, 11)
    assert facts["first_ids"] == ["A-1", "G-1"]
    assert facts["coordinates"] == {"x": [100, 300], "y": [10, 30]}


def test_real_10x_folder(info, data):
    assert size_and_sum(info(data / "matrices" / "pbmc3k")) == (2700, 13714, 6386518)
