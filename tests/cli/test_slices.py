"""nmf --slices and --memory."""

import resource
import subprocess

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sliced import assert_identical, factors, planted, summary, true_error, write_h5ad

SHAPES = pytest.mark.parametrize("shape", [(211, 37), (37, 211)], ids=["tall", "wide"])


@pytest.fixture
def nmf(cofactor, tmp_path):
    def run(folder, *arguments, rank=4):
        cofactor("nmf", *arguments, "--rank", rank, "-o", folder, "--force")
        return tmp_path / folder

    return run


@SHAPES
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_slicing_costs_no_accuracy(cofactor, nmf, tmp_path, shape, gaps):
    values = planted(*shape)
    values[np.random.default_rng(1).random(shape) < gaps] = np.nan
    np.save(tmp_path / "a.npy", values)
    whole, sliced = nmf("whole", "a.npy"), nmf("sliced", "a.npy", "--slices", 5)
    merged = nmf("merged", "a.npy", "--slices", 5, "--refine", 0)
    errors = [summary(folder)["relative_error"] for folder in (whole, sliced, merged)]
    assert errors[1:] == pytest.approx([true_error(f, values) for f in (sliced, merged)], rel=1e-4)
    assert errors[1] < 1.001 * errors[0]
    assert errors[1] < errors[2]
    facts = summary(sliced)
    assert facts["options"]["slice_by"] == ("observations" if shape[0] > shape[1] else "features")
    assert facts["files"] == summary(whole)["files"]
    assert facts.keys() >= summary(whole).keys()
    assert facts["absolute_error"] == pytest.approx(summary(whole)["absolute_error"], rel=1e-3)
    assert facts["variance_explained"] == sorted(facts["variance_explained"], reverse=True)
    np.testing.assert_allclose(np.linalg.norm(factors(sliced / "loadings.csv"), axis=0), 1)

    cofactor("project", "sliced", "a.npy", "-o", "again")
    scores = factors(sliced / "scores.csv")
    np.testing.assert_allclose(
        factors(tmp_path / "again/scores.csv"), scores, atol=1e-4 * scores.max()
    )
    assert_identical(sliced, nmf("disk", "a.npy", "--slices", 5, "--memory", "2M"))


@SHAPES
def test_every_dense_file_and_way_gives_one_result(nmf, tmp_path, shape):
    values = np.rint(20 * planted(*shape))
    np.save(tmp_path / "a.npy", values)
    np.save(tmp_path / "fortran.npy", np.asfortranarray(values, np.float64))
    np.save(tmp_path / "turned.npy", np.ascontiguousarray(values.T, ">i2"))
    write_h5ad(tmp_path / "a.h5ad", values, compression="gzip")
    pd.DataFrame(values).add_prefix("g").to_csv(tmp_path / "a.csv", index=False)
    first = nmf("first", "a.npy", "--slices", 7, "--threads", 1)
    for arguments in (
        "a.npy --threads 3",
        "a.npy --threads 16",
        "a.npy --memory 1M",
        "fortran.npy --memory 1M",
        "turned.npy --transpose",
        "a.h5ad --memory 1M",
        "a.csv",
    ):
        other = nmf("other", *arguments.split(), "--slices", 7)
        for name in ("scores.csv", "loadings.csv"):
            np.testing.assert_array_equal(factors(other / name), factors(first / name), arguments)
    assert not list(tmp_path.glob(".*"))


@SHAPES
def test_every_sparse_layout_gives_one_result(nmf, tmp_path, shape):
    values = planted(*shape, zeros=0.5)
    values[:40, :3] = values[:3, :40] = 0
    values[-30:] *= shape[0] < shape[1]
    write_h5ad(tmp_path / "rows.h5ad", sparse.csr_matrix(values), compression="gzip")
    write_h5ad(tmp_path / "columns.h5ad", sparse.csc_matrix(values.astype(float)))
    backwards = sparse.csr_matrix(values[:, ::-1])
    backwards.indices = shape[1] - 1 - backwards.indices
    write_h5ad(tmp_path / "unsorted.h5ad", backwards)
    first = nmf("first", "rows.h5ad", "--slices", 8)
    assert summary(first)["relative_error"] == pytest.approx(true_error(first, values), rel=1e-4)
    assert (first / "coordinates.csv").exists()
    for name in ("rows.h5ad", "columns.h5ad", "unsorted.h5ad"):
        assert_identical(first, nmf("other", name, "--slices", 8, "--memory", "1M"))


@SHAPES
@pytest.mark.parametrize(
    ("options", "change"),
    [
        ("--normalize total --transform log --scale sd", lambda x: np.where(x > 9, np.nan, x)),
        ("--transform sqrt --scale max --clip-negative", lambda x: x - 0.1),
        ("--scale range", lambda x: x.astype(float) + 1e9),
        ("--l1 1 --l2 2", lambda x: x),
        ("", lambda x: x.astype(float) * 1e200),
        ("", lambda x: x * np.float32(1e-30)),
    ],
)
def test_options_and_units_act_as_without_slices(nmf, tmp_path, shape, options, change):
    np.save(tmp_path / "a.npy", change(planted(*shape)))
    whole = nmf("whole", "a.npy", *options.split())
    sliced = nmf("sliced", "a.npy", *options.split(), "--slices", 3, "--memory", "2M")
    recipes = [pd.read_csv(folder / "preprocessing.csv") for folder in (whole, sliced)]
    pd.testing.assert_frame_equal(*recipes, rtol=1e-5)
    fits = [factors(f / "scores.csv") @ factors(f / "loadings.csv").T for f in (whole, sliced)]
    np.testing.assert_allclose(*fits, atol=0.02 * fits[0].max())
    assert summary(sliced)["warnings"] == summary(whole)["warnings"]


def test_the_rank_is_chosen_and_thin_slices_do_no_harm(nmf, tmp_path):
    np.save(tmp_path / "a.npy", planted(150, 40))
    expected = summary(nmf("whole", "a.npy", rank="auto"))
    for count in (1, 50, 150):
        found = summary(nmf("fit", "a.npy", "--slices", count, rank="auto"))
        assert found["rank"] == expected["rank"] == 4
        assert found["relative_error"] < 1.001 * expected["relative_error"]


@pytest.mark.parametrize("axis", [0, 1])
def test_several_files_are_one_matrix(nmf, tmp_path, axis):
    values = planted(101, 50)
    np.save(tmp_path / "a.npy", values)
    for number, part in enumerate(np.array_split(values, 3, axis)):
        np.save(tmp_path / f"{number}.npy", part)
    options = ["--slices", 3, "--slice-by", ["observations", "features"][axis]]
    parts = nmf("parts", "0.npy", "1.npy", "2.npy", *options)
    assert_identical(nmf("whole", "a.npy", *options), parts)


def test_the_budget_holds(program, tmp_path):
    np.save(tmp_path / "a.npy", np.tile(planted(1000, 1600), (30, 1)))
    command = ["time", "--format=%M", program, "nmf", "a.npy", "--rank", "4", "--quiet"]
    done = subprocess.run([*command, "--memory", "45M"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stderr) < 45 * 1024 < (tmp_path / "a.npy").stat().st_size / 4096
    (tmp_path / "a.npy").unlink()


@pytest.mark.parametrize(("megabytes", "status"), [(100, 1), (300, 0)])
def test_a_cap_on_the_address_space_causes_no_hang(cofactor, tmp_path, megabytes, status):
    np.save(tmp_path / "a.npy", planted(4000, 200))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))

    call = ["a.npy", "--rank", 4, "--memory", "64M", "--threads", 4]
    said = cofactor("nmf", *call, status=status, preexec_fn=cap).stderr
    assert ("ulimit" in said) == bool(status)


def test_a_run_resumes_only_its_own_checkpoint(cofactor, nmf, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).random((3000, 40), np.float32))
    call = ["a.npy", "--slices", 3, "--checkpoint-seconds", 0]
    whole = nmf("whole", *call)
    assert not list(tmp_path.glob("*.checkpoint*"))
    saved = tmp_path / "fit.checkpoint"

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, 120_000))

    cofactor("nmf", *call, "--rank", 4, "-o", "fit", status=1, preexec_fn=fill_the_disk)
    content = saved.read_bytes()
    said = cofactor("nmf", *call, "--rank", 4, "--seed", 1, "-o", "fit", status=1).stderr
    assert "fit.checkpoint is from a run with other" in said
    assert summary(nmf("fit", *call, "--memory", "4M"))["resumed"]
    assert_identical(whole, tmp_path / "fit")
    assert not saved.exists()

    saved.write_bytes(content[:-9] + b"different")
    assert "is damaged" in summary(nmf("fit", *call))["warnings"][0]
    assert_identical(whole, tmp_path / "fit")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("a.npy --refine 2", 2, "--refine applies only to --slices"),
        ("a.npy --slices 2 --loss kl", 2, "--loss kl cannot be used with slices"),
        ("a.npy a.npy", 2, "give --slices"),
        ("a.npy a.npy --slices 3", 2, "must be a multiple of 2"),
        ("a.npy --slices 99", 1, "its 60 observations cannot make 99 slices"),
        ("a.npy --memory 1K", 1, "--memory is too small for this run, which needs 1M"),
        ("a.csv --memory 1G", 1, "a.csv: --memory needs a .npy or h5ad file"),
        ("a.npy short.npy --slices 2", 1, "short.npy has 19 features, and a.npy has 20"),
        ("a.npy a.csv --slices 2", 1, "name their features differently"),
        ("a.npy negative.npy --slices 2", 1, "negative.npy: 1 value is negative, at row 101,"),
        ("zero.npy --slices 2", 1, "every value is zero"),
        ("damaged.h5ad --memory 1G", 1, "damaged.h5ad: 'indices' points outside the matrix"),
        ("a.npy --slices 2 --checkpoint a.csv --force", 1, "a.csv: this is not a checkpoint"),
        ("a.npy --slices 2 --checkpoint no/where", 1, "cannot write the checkpoint no/where"),
        ("a.npy --memory 1G --transform log --scratch nowhere", 1, "working copy"),
    ],
)
def test_refusals(cofactor, tmp_path, arguments, status, words):
    values = planted(60, 20)
    negative = values.copy()
    negative[40, 3] = -1
    arrays = {"a": values, "short": values[:, 1:], "negative": negative, "zero": 0 * values}
    for name, array in arrays.items():
        np.save(tmp_path / f"{name}.npy", array)
    pd.DataFrame(values).add_prefix("g").to_csv(tmp_path / "a.csv", index=False)
    if "damaged" in arguments:
        write_h5ad(tmp_path / "damaged.h5ad", sparse.csr_matrix(values))
        with h5py.File(tmp_path / "damaged.h5ad", "r+") as file:
            file["X/indices"][700] = 20
    before = set(tmp_path.iterdir())
    assert words in cofactor("nmf", *arguments.split(), "--rank", 3, status=status).stderr
    assert set(tmp_path.iterdir()) == before


def test_the_papers_example_and_pbmc3k(nmf, tmp_path, data):
    values = np.log2(pd.read_csv(data / "matrices/leukemia.csv.gz", index_col=0).to_numpy(float))
    values = np.random.default_rng(0).permutation(values - values.min(axis=0), axis=1)
    np.save(tmp_path / "a.npy", np.tile(values, (2, 2)))

    def error(*arguments, rank):
        return summary(nmf("fit", *arguments, rank=rank))["relative_error"]

    whole = error("a.npy", rank=4)
    assert whole == pytest.approx(0.40, abs=0.005)
    assert whole < error("a.npy", "--slices", 10, "--refine", 0, rank=4) <= 0.41
    assert error("a.npy", "--slices", 10, rank=4) < 1.001 * whole
    cells = [data / "matrices/pbmc3k", "--normalize", "total", "--transform", "log"]
    assert error(*cells, "--slices", 4, rank=10) < 1.001 * error(*cells, rank=10)


def test_a_factor_that_the_merge_loses_is_found(nmf, data):
    """A small region of this tissue has a factor of its own."""
    call = [data / "spatial/mouse_bladder.csv.gz"]
    whole = summary(nmf("whole", *call, rank=8))["relative_error"]
    assert summary(nmf("fit", *call, "--slices", 4, rank=8))["relative_error"] < 1.001 * whole
