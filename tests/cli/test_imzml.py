"""imzML files, and the peaks that are taken from them."""

import csv
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from imzml_writer import TYPES, term, write_imzml
from pyimzml.compression import NoCompression, ZlibCompression
from pyimzml.ImzMLWriter import ImzMLWriter

simulation = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "mass_spectra.py"))
Design = simulation["Design"]
MASSES = np.array([100.5, 200.25, 300.125])
TINY = [((x, 7), MASSES, np.float32([x, 0, 10 * x])) for x in (1, 2, 3)]
TINY_TABLE = [[x, 7, x, 0, 10 * x] for x in (1, 2, 3)]


@pytest.fixture
def image(tmp_path):
    return tmp_path / "a.imzML"


@pytest.fixture
def peaks(cofactor, tmp_path):
    """Run `cofactor peaks`, and give the table's header and rows."""

    def run(path, *options):
        cofactor("peaks", path, "-o", "out", "--force", *options)
        header, *rows = (tmp_path / "out" / "data.csv").read_text().splitlines()
        return header.split(","), np.loadtxt(rows, delimiter=",", ndmin=2)

    return run


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new), encoding="latin-1")
    return path


def test_real_files(cofactor, data):
    rows = list(csv.DictReader((data / "imzml" / "EXPECTED.csv").read_text().splitlines()))
    for row in rows:
        path = data / "imzml" / f"{row['name']}.imzML"
        if "unequal_lengths" in row["name"]:
            assert "1999 m/z values and 1997" in cofactor("info", path, status=1).stderr
            continue
        facts = json.loads(cofactor("info", path, "--json").stdout)
        assert facts["observations"] == int(row["spectra"])
        assert facts["sum"] == pytest.approx(float(row["intensity_sum"]), rel=1e-8)
        assert facts["coordinates"] == {
            axis: [int(row[f"{axis}_min"]), int(row[f"{axis}_max"])] for axis in "xy"
        }
    assert rows


def test_barley_gives_its_table_back(peaks, data):
    header, table = peaks(data / "imzml" / "made_barley_seed.imzML")
    source = np.loadtxt(data / "spatial" / "barley_seed.csv.gz", delimiter=",", dtype=str)
    assert header == list(source[0])
    assert np.array_equal(np.float32(table), np.float32(source[1:].astype(float)))


def test_both_modes_give_one_table(peaks, data):
    one, other = (
        peaks(data / "imzml" / f"standard_{mode}.imzML") for mode in ("continuous", "processed")
    )
    assert one[0] == other[0]
    assert np.array_equal(one[1], other[1])


@pytest.mark.parametrize("deflate", [False, True])
@pytest.mark.parametrize("kind", TYPES)
def test_number_types(peaks, image, kind, deflate):
    spectra = [(at, masses, (-values).astype(kind)) for at, masses, values in TINY]
    header, table = peaks(write_imzml(image, spectra, deflate=deflate))
    assert header == ["x", "y", "100.5000", "200.2500", "300.1250"]
    assert (table * [1, 1, -1, -1, -1]).tolist() == TINY_TABLE


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("MS:1000521", "MS:1000523"),
        ('1000102" value="16"', '1000102" value="1.6e+01"'),
        ("</scan>", term("IMS:1000052", 0) + "</scan>"),
        ("<mzML>", '<mzML xmlns="http://psi.hupo.org/ms/mzml"><!-- µm <spectrum > -->'),
        ("spectrum", "m:spectrum"),
        (
            "</binaryDataArrayList>",
            f"<binaryDataArray>{term('MS:1003006')}</binaryDataArray></binaryDataArrayList>",
        ),
        ("000102030405060708090a0b0c0d0e0f", "{03020100-0504-0706-0809-0A0B0C0D0E0F}"),
    ],
)
def test_quirks_change_nothing(peaks, image, old, new):
    assert peaks(edit(write_imzml(image, TINY), old, new))[1].tolist() == TINY_TABLE


@pytest.mark.parametrize("wrap", [False, True])
def test_offsets_beyond_4_gb(peaks, image, wrap):
    write_imzml(image, TINY, gap=2**31 + 1000, wrap=wrap)
    table = peaks(image)[1]
    image.with_suffix(".ibd").unlink()
    assert table.tolist() == TINY_TABLE


def test_volume_with_unsorted_repeated_and_absent_masses(peaks, image):
    spectra = [
        ((0, 0, 1), np.array([300.0, 100.0, 300.0]), [1.0, 2.0, 4.0]),
        ((0, 0, 2), np.array([100.0]), [8.0]),
        ((1, 0, 2), np.array([]), np.array([])),
    ]
    header, table = peaks(write_imzml(image, spectra))
    assert header == ["x", "y", "z", "100.0000", "300.0000"]
    assert table.tolist() == [[0, 0, 1, 2, 5], [0, 0, 2, 8, 0], [1, 0, 2, 0, 0]]


def test_long_index_is_the_same_on_any_threads(peaks, cofactor, image):
    write_imzml(image, [((i % 50, i // 50), MASSES, np.float32([i, 1, 2])) for i in range(3000)])
    assert peaks(image, "--threads", 4)[1][:, 2].tolist() == list(range(3000))
    edit(image, "<scanList>", "<!-- <spectrum id='old'> --><scanList>")
    assert peaks(image, "--threads", 4)[1][:, 2].tolist() == list(range(3000))
    edit(image, '1000051" value="59"', '1000051" value="NA"')
    assert "spectrum 2951" in cofactor("info", image, "--threads", 4, status=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            '1000102" value="52"',
            '1000102" value="NA"',
            "spectrum 2: its intensity array has no valid offset",
        ),
        ("MS:1000576", "IMS:1005003", "zstd"),
        ("MS:1000576", "MS:1000574", "compressed array is damaged"),
        ("0e0f", "0e00", "another UUID"),
        ("<spectrum ", "<other ", "damaged"),
        ("spectrumList", "chromatogramList", "no spectra"),
    ],
)
def test_refusals(cofactor, image, old, new, words):
    assert words in cofactor("info", edit(write_imzml(image, TINY), old, new), status=1).stderr


def test_a_mistyped_first_peak_is_no_header(cofactor, image, tmp_path):
    (tmp_path / "list.csv").write_text("mz\nabout 100.5\n200.25\n300.125\n")
    done = cofactor("peaks", write_imzml(image, TINY), "--peak-list", "list.csv", status=1)
    assert "line 2" in done.stderr


@pytest.mark.parametrize("mode", ["continuous", "processed"])
@pytest.mark.parametrize("kind", [np.float32, np.float64, np.int32, np.int64])
@pytest.mark.parametrize("codec", [NoCompression, ZlibCompression])
def test_volumes_from_pyimzml(peaks, image, mode, kind, codec):
    codecs = {"mz_compression": codec(), "intensity_compression": codec()}
    with ImzMLWriter(str(image), mode=mode, intensity_dtype=kind, **codecs) as writer:
        for (x, y), masses, values in TINY:
            writer.addSpectrum(masses, values.astype(kind), (x, y, x % 2))
    assert peaks(image)[1].tolist() == [[x, y, x % 2, *rest] for x, y, *rest in TINY_TABLE]


def test_missing_half(cofactor, image):
    write_imzml(image, TINY).with_suffix(".ibd").unlink()
    assert "a.ibd" in cofactor("peaks", image, status=1).stderr


def simulated(image, design, kind="profile"):
    axis = design.axis
    spectra = (
        ((i % 20, i // 20), axis if len(masses) == len(axis) else masses, np.float32(values))
        for i, (masses, values) in enumerate(simulation[f"{kind}_spectra"](design))
    )
    return write_imzml(image, spectra)


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("profile", {}),
        ("profile", {"noise": "counts", "heights": (5, 500)}),
        ("profile", {"noise": "suppressed", "heights": (8, 500)}),
        ("profile", {"noise": "suppressed", "heights": (8, 500), "pixels": 100}),
        ("centroid", {"drift": 3}),
    ],
)
def test_planted_peaks_are_found(peaks, image, kind, changes):
    design = Design(points=15_000, peaks=80, **changes)
    header, table = peaks(simulated(image, design, kind), "--threads", 1)
    picked = np.array(header[2:], float)
    found, false = simulation["found_and_false"](design, picked)
    assert found >= 0.95
    assert false < 0.05
    columns = 2 + np.abs(picked[:, None] - design.masses).argmin(axis=0)
    agreement = [
        np.corrcoef(table[:, at], truth)[0, 1]
        for at, truth in zip(columns, design.amounts().T, strict=True)
    ]
    assert np.median(agreement) > 0.97
    assert np.array_equal(peaks(image, "--threads", 3)[1], table)


def table_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_barley_segments_as_its_table_does(cofactor, data, tmp_path):
    counts = ["--segments", 5, "--modules", 6]
    cofactor("cocluster", data / "imzml" / "made_barley_seed.imzML", *counts, "-o", "a")
    cofactor("cocluster", data / "spatial" / "barley_seed.csv.gz", *counts, "-o", "b")
    assert table_of(tmp_path / "a" / "segments.csv") == table_of(tmp_path / "b" / "segments.csv")


def test_sections_share_the_peaks_of_all(cofactor, tmp_path):
    design = Design(points=8000, peaks=30, heights=(20, 200))
    simulated(tmp_path / "b.imzML", design)
    spectra = simulation["profile_spectra"](design)
    axis = design.axis[:5000] * (1 + 2e-5)
    lighter = [((i % 20, i // 20), axis, values[:5000]) for i, (_, values) in enumerate(spectra)]
    write_imzml(tmp_path / "a.imzML", lighter)
    cofactor("cocluster", "a.imzML", "b.imzML", "--segments", 4, "--modules", 3, "-o", "out")
    picked = np.array([row["feature"] for row in table_of(tmp_path / "out" / "modules.csv")], float)
    assert simulation["found_and_false"](design, picked) == (1, 0)


@pytest.mark.parametrize("options", [[], ["--peak-list", "list.csv", "--ppm", 700]])
def test_projection_extracts_as_the_fit_did(cofactor, image, tmp_path, options):
    design = Design(points=8000, peaks=30, heights=(20, 200), baseline=100)
    np.savetxt(tmp_path / "list.csv", design.masses, fmt="%.4f")
    cofactor("nmf", simulated(image, design), "--rank", 3, *options, "-o", "fit")
    cofactor("project", "fit", image, "-o", "new")
    fitted, projected = (
        np.loadtxt(tmp_path / name / "scores.csv", delimiter=",", skiprows=1)[:, 1:]
        for name in ("fit", "new")
    )
    assert np.linalg.norm(fitted - projected) < 0.01 * np.linalg.norm(fitted)


def test_baseline_range_and_frequency(peaks, image):
    design = Design(points=15_000, peaks=40, heights=(30, 100), baseline=200)
    amounts = design.amounts()
    header, table = peaks(simulated(image, design), "--min-mz", 500, "--min-frequency", 0.6)
    wanted = (design.masses > 500) & ((amounts > 0).mean(axis=0) > 0.6)
    assert np.array(header[2:], float) == pytest.approx(design.masses[wanted], rel=2e-5)
    area = amounts[:, wanted] * design.points_per_peak * 1.064
    assert table[:, 2:] == pytest.approx(area, rel=0.1, abs=25)


@pytest.mark.parametrize("text", ["700.1\n500.12345\n", "name;m/z\nb;700,1\na;500,12345\n"])
def test_peak_list_sums_within_the_tolerance(peaks, image, tmp_path, text):
    design = Design(pixels=5, points=5000, peaks=10)
    (tmp_path / "list.csv").write_text(text)
    header, table = peaks(simulated(image, design), "--peak-list", "list.csv", "--ppm", 900)
    assert header[2:] == ["500.12345", "700.1000"]
    inside = np.abs(design.axis[:, None] / [500.12345, 700.1] - 1) <= 900e-6
    spectra = np.array([values for _, values in simulation["profile_spectra"](design)])
    assert table[:, 2:] == pytest.approx(spectra @ inside, rel=1e-6)
