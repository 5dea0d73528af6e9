"""cofactor-mpi under a real mpirun, on this machine's loopback interface only."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
from scipy import sparse
from sliced import assert_identical, planted, summary, write_h5ad

MPIRUN = [
    *("mpirun", "--allow-run-as-root", "--host", "localhost:4", "--oversubscribe"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--mca", "mpi_yield_when_idle", "1"),
    *("--mca", "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo"),
    *("--bind-to", "none", "--timeout", "100"),
]


@pytest.fixture
def start(program, tmp_path):
    """Start a job, whose ranks each write their process id to a file."""
    ranks_program = program.with_name("cofactor-mpi")
    if not ranks_program.exists() and "CI" not in os.environ:
        pytest.skip("cofactor-mpi was not built, since MPI was not found")
    wrapper = ["sh", "-c", 'echo $$ > "rank$OMPI_COMM_WORLD_RANK.pid"; exec "$@"', "sh"]

    def launch(ranks, *arguments):
        return subprocess.Popen(
            [*MPIRUN, "-n", str(ranks), *wrapper, ranks_program, "nmf", *map(str, arguments)],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return launch


@pytest.fixture
def mpirun(start):
    def run(ranks, *arguments, status=0):
        job = start(ranks, *arguments)
        said, _ = job.communicate()
        assert job.returncode == status, said
        return said

    return run


def test_any_number_of_ranks_gives_one_result(cofactor, mpirun, tmp_path):
    np.save(tmp_path / "a.npy", planted(501, 60))
    call = ["a.npy", "--slices", 7, "--seed", 5]
    cofactor("nmf", *call, "-o", "threads")
    for ranks, more in ((1, []), (2, []), (3, ["--memory", "8M"]), (4, ["--threads", 2])):
        said = mpirun(ranks, *call, *more, "-o", ranks)
        assert said.count("Wrote") == said.count("501 observations in 7 slices") == 1
        assert summary(tmp_path / str(ranks))["mpi_ranks"] == ranks
        assert_identical(tmp_path / "threads", tmp_path / str(ranks))


def test_wide_sparse_data_with_preprocessing_and_an_idle_rank(cofactor, mpirun, tmp_path):
    values = planted(40, 301, zeros=0.5)
    values[3, ::5] = np.nan
    write_h5ad(tmp_path / "a.h5ad", sparse.csr_matrix(values), compression="gzip")
    call = ["a.h5ad", "--slices", 3, "--rank", 4, "--refine", 0, "--normalize", "total"]
    cofactor("nmf", *call, "--scale", "sd", "-o", "threads")
    assert "1 of the 4 MPI ranks" in mpirun(4, *call, "--scale", "sd", "-o", "ranks")
    assert_identical(tmp_path / "threads", tmp_path / "ranks")


def test_a_file_per_rank_and_traffic_that_ignores_its_length(cofactor, mpirun, tmp_path):
    values = planted(1001, 50)
    write_h5ad(tmp_path / "all.h5ad", values)
    write_h5ad(tmp_path / "0.h5ad", values[:501])
    write_h5ad(tmp_path / "1.h5ad", values[501:], first=501)
    np.save(tmp_path / "long.npy", np.tile(values, (10, 1)))
    cofactor("nmf", "all.h5ad", "--slices", 4, "--rank", 4, "-o", "threads")
    mpirun(2, "0.h5ad", "1.h5ad", "--slices", 4, "--rank", 4, "-o", "parts")
    assert_identical(tmp_path / "threads", tmp_path / "parts")
    places = (tmp_path / "parts/coordinates.csv").read_text().splitlines()
    assert places[-1] == "c1000,142,6,1"
    mpirun(2, "long.npy", "--slices", 40, "--rank", 4, "-o", "long")
    short, long = (summary(tmp_path / name)["bytes_per_iteration"] for name in ("parts", "long"))
    assert 2 * 50 * 4 * 4 < short == long < 5000


def test_a_bad_file_ends_the_job_with_one_message(mpirun, tmp_path):
    np.save(tmp_path / "good.npy", planted(100, 20))
    (tmp_path / "bad.npy").write_bytes((tmp_path / "good.npy").read_bytes()[:-50])
    said = mpirun(3, "good.npy", "bad.npy", "bad.npy", "--rank", 3, "-o", "fit", status=1)
    assert said.count("cofactor: ") == 1
    assert "cofactor: MPI rank 1: bad.npy: the header declares" in said
    assert not list(tmp_path.glob("*fit*"))


def test_a_killed_rank_ends_the_job_and_the_next_one_resumes(cofactor, start, mpirun, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).random((4000, 300), np.float32))
    call = ["a.npy", "--slices", 4, "--rank", 24, "--tolerance", 0, "--refine", 300]
    job = start(2, *call, "--checkpoint-seconds", 0, "-o", "fit")
    checkpoint, seen = tmp_path / "fit.checkpoint", set()
    while len(seen) < 2 and job.poll() is None:
        seen |= {checkpoint.read_bytes()} if checkpoint.exists() else set()
        time.sleep(0.002)
    os.kill(int((tmp_path / "rank1.pid").read_text()), signal.SIGKILL)
    said, _ = job.communicate()
    assert job.returncode == 128 + signal.SIGKILL, said
    assert said.count("exited on signal 9") == 1
    assert not (tmp_path / "fit").exists()
    assert not list(tmp_path.glob(".*"))

    assert "resuming from" in mpirun(3, *call, "-o", "fit")
    cofactor("nmf", *call, "-o", "unbroken")
    assert_identical(tmp_path / "unbroken", tmp_path / "fit")
    assert not checkpoint.exists()
