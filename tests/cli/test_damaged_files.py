"""Damaged and absurd files get a quick refusal that names the cause, within 1 GB of memory."""

import resource

import h5py
import numpy as np
import pytest
from imzml_writer import write_imzml
from scipy import sparse
from test_hdf5 import COUNTS, annotated, replace

BOMB = '<!DOCTYPE mzML [<!ENTITY a0 "ha">' + "".join(
    f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(12)
)


@pytest.fixture
def refusal(cofactor):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    return lambda path: cofactor("info", path, status=1, preexec_fn=cap, timeout=20).stderr


def cut(path, share):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    return path


@pytest.fixture
def image(tmp_path):
    masses = np.arange(100.0, 150.0)
    return write_imzml(tmp_path / "a.imzML", [((x, 1), masses, masses) for x in range(4)])


@pytest.fixture
def h5ad(tmp_path):
    annotated(sparse.csr_matrix(COUNTS)).write_h5ad(tmp_path / "a.h5ad")
    return tmp_path / "a.h5ad"


@pytest.mark.parametrize("share", [0.3, 0.98])
def test_truncation(refusal, image, h5ad, tmp_path, share):
    np.save(tmp_path / "a.npy", np.ones((50, 50)))
    assert "cut short" in refusal(cut(tmp_path / "a.npy", share))
    assert "cut short" in refusal(cut(h5ad, share))
    cut(image.with_suffix(".ibd"), share)
    assert "cut short" in refusal(image)
    assert "cut short" in refusal(cut(image, min(share, 0.9)))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('1000102" value="16"', '1000102" value="9000000000000"', "past the end"),
        ('1000103" value="50"', '1000103" value="4000000000000"', "no valid length"),
        ('1000103" value="50"', '1000103" value="60000000"', "fits no number type"),
        ("<mzML>", BOMB + ']><mzML id="&a12;">', "entities"),
    ],
)
def test_absurd_imzml(refusal, image, old, new, words):
    image.write_text(image.read_text().replace(old, new))
    assert words in refusal(image)


@pytest.mark.parametrize("name", ["X", "X/data", "X/indices", "obs/_index"])
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_absurd_hdf5_arrays(refusal, h5ad, name, compression):
    shape = (10**7, 10**5) if name == "X" else (10**9,)
    replace(h5ad, name, shape=shape, dtype="i4", chunks=True, compression=compression)
    assert "which the file does not hold" in refusal(h5ad)


def test_absurd_shapes(refusal, h5ad, tmp_path):
    with h5py.File(h5ad, "r+") as file:
        file["X"].attrs["shape"] = [2 * 10**9, 5]
    assert "past the limits" in refusal(h5ad)
    banner = "%%MatrixMarket matrix coordinate real general\n"
    (tmp_path / "a.mtx").write_text(banner + "2000000000 2000000000 1\n1 1 1\n")
    assert "past the limits" in refusal("a.mtx")
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 10**9)}
        np.lib.format.write_array_header_1_0(file, header)
    assert "holds only 0 numbers" in refusal("a.npy")


@pytest.mark.parametrize("place", [0, 5, 12, 14])
def test_damaged_reference_to_a_string(refusal, h5ad, place):
    with h5py.File(h5ad) as file:
        start = file["obs/_index"].id.get_offset()
    content = bytearray(h5ad.read_bytes())
    content[start + place] ^= 0x7F
    h5ad.write_bytes(content)
    assert "/obs/_index has damaged text" in refusal(h5ad)


def test_damaged_chunk(refusal, h5ad):
    replace(h5ad, "X", data=COUNTS, compression="gzip")
    with h5py.File(h5ad, "r+") as file:
        file["X"].id.write_direct_chunk((0, 0), b"not deflated")
    assert "/X is damaged" in refusal(h5ad)
