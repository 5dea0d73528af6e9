"""Sliced NMF: its accuracy, its speed on MPI ranks, and its cost out of core.

Usage: distributed.py [accuracy] [ranks] [memory]
"""

import json
import math
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import BUILD, DATA, PROGRAM, Process, cofactor, machine, measure, print_table
from factor_inputs import leukemia

FOLDER = BUILD / "bench" / "distributed"
FIT = FOLDER / "fit"
ROWS, COLUMNS, RANK = 131_072, 4_096, 32
MPIRUN = [
    *("mpirun", "--allow-run-as-root", "--host", "localhost:4", "--oversubscribe"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
    *("--bind-to", "none"),
]
# The network that the projection assumes: seconds for a message, and bytes a second.
LATENCY, BANDWIDTH = 5e-6, 1.25e9

Summary = dict[str, Any]
Row = list[object]


def paper_example() -> Path:
    values = np.log2(leukemia())
    values = np.random.default_rng(0).permutation(values - values.min(axis=0), axis=1)
    np.save(FOLDER / "paper.npy", np.tile(values, (2, 2)).astype(np.float32))
    return FOLDER / "paper.npy"


def large(rows: int = ROWS, columns: int = COLUMNS) -> Path:
    """40 planted factors of falling size, each entry then times noise of 30%."""
    path = FOLDER / f"{rows}x{columns}.npy"
    if not path.exists():
        random = np.random.default_rng(1)
        sizes = 1 / np.sqrt(np.arange(1, 41))[:, None]
        loadings = (sizes * random.gamma(0.5, size=(40, columns))).astype(np.float32)
        draft = FOLDER / "draft.npy"
        values = np.lib.format.open_memmap(draft, "w+", np.float32, (rows, columns))
        for block in np.array_split(values, 64):
            block[:] = random.gamma(0.5, size=(len(block), 40)).astype(np.float32) @ loadings
            block *= 0.5 + random.random(block.shape, np.float32)
        draft.rename(path)
    return path


def fastest(*arguments: object, repeats: int) -> Summary:
    runs = (cofactor("nmf", *arguments, "--threads", 1, folder=FIT)[1] for _ in range(repeats))
    return min(runs, key=lambda run: run["fit_seconds"])


def accuracy_rows(name: str, call: list[object], repeats: int) -> Iterator[Row]:
    whole = fastest(*call, repeats=repeats)
    base = whole["fit_seconds"]
    yield [name, "unsliced", f"{whole['relative_error']:.5f}", "", f"{1e3 * base:.1f}", ""]
    for label, more in (("S2 alone", ["--refine", 0]), ("refined", [])):
        run = fastest(*call, "--slices", 10, *more, repeats=repeats)
        serial, merge = run["fit_seconds"], run["merge_seconds"]
        times = (serial, merge + (serial - merge) / 10)
        yield [
            *(name, label, f"{run['relative_error']:.5f}"),
            f"{run['relative_error'] / whole['relative_error'] - 1:+.3%}",
            *(f"{1e3 * seconds:.1f} ({1 - seconds / base:.0%})" for seconds in times),
        ]


def accuracy() -> None:
    if not DATA.is_dir():
        print(f"Skipped the accuracy: no real data in {DATA}")
        return
    cells = [DATA / "matrices/pbmc3k", "--normalize", "total", "--transform", "log", "--rank", 10]
    print_table(
        "10 slices on one thread; the last column takes all but the merge as perfectly parallel",
        ["Data", "Fit", "Error", "Against unsliced", "Serial ms (saving)", "Parallel ms (saving)"],
        [
            *accuracy_rows("paper", [paper_example(), "--rank", 4], repeats=7),
            *accuracy_rows("pbmc3k", cells, repeats=3),
        ],
    )


def on_ranks(ranks: int, *arguments: object) -> tuple[Process, Summary]:
    program = [BUILD / "cofactor-mpi", "nmf", "--threads", 1, "--rank", RANK, *arguments]
    process = measure([*MPIRUN, "-n", ranks, *program, "-o", FIT, "--force", "--quiet"])
    return process, json.loads((FIT / "summary.json").read_text())


def iteration_seconds(run: Summary) -> float:
    return float(run["refine_seconds"] / (run["iterations"] + 1))


def project(ranks: int, run: Summary, leader_seconds: float) -> Row:
    """Each rank gets as many rows as one had here. Sums go up a tree, and the factor down one."""
    link_bytes = run["bytes_per_iteration"]
    network = math.log2(ranks) * (4 * LATENCY + link_bytes / BANDWIDTH)
    reading = iteration_seconds(run)
    rows = ranks * ROWS // 2
    return [
        *(ranks, f"{rows:,} × {COLUMNS:,}", f"{(ranks - 1) * link_bytes / 1e6:.0f}"),
        f"{1e3 * network:.1f}",
        f"{1e3 * (reading + network):.0f} ({reading / (reading + network):.0%})",
        f"{1e3 * ((reading - leader_seconds) * 2 / ranks + leader_seconds + network):.1f}",
    ]


def ranks() -> None:
    if not shutil.which("mpirun"):
        print("Skipped the ranks: there is no mpirun")
        return
    (alone, of_one), (paired, of_two) = (
        min((on_ranks(count, large()) for _ in range(2)), key=lambda run: run[0].seconds)
        for count in (1, 2)
    )
    assert of_one["relative_error"] == of_two["relative_error"]
    times = {
        "Whole command": (alone.seconds, paired.seconds),
        "Fit": (of_one["fit_seconds"], of_two["fit_seconds"]),
        "One iteration": (iteration_seconds(of_one), iteration_seconds(of_two)),
    }
    print_table(
        f"{ROWS:,} × {COLUMNS:,}, rank {RANK}, {of_two['iterations']} iterations; seconds",
        ["", "1 rank", "2 ranks", "Speed-up"],
        (
            [name, f"{one:.3f}", f"{two:.3f}", f"{one / two:.2f}"]
            for name, (one, two) in times.items()
        ),
    )
    small = {
        (rows, count): on_ranks(count, large(rows), "--refine", 30, "--slice-by", "observations")[1]
        for rows, count in ((128, 2), (8_192, 2), (8_192, 4))
    }
    print_table(
        "Bytes that pass between all ranks in one iteration",
        ["Rows", "Ranks", "Bytes"],
        (
            [f"{rows:,}", count, f"{run['bytes_per_iteration']:,}"]
            for (rows, count), run in (small | {(ROWS, 2): of_two}).items()
        ),
    )
    leader_seconds = iteration_seconds(small[128, 2])
    print_table(
        f"A projection, with {1e3 * leader_seconds:.1f} ms an iteration that no rank can share",
        [
            *("Ranks", "Larger matrix", "MB sent", "Network ms"),
            *("Its iteration, ms (efficiency)", "An iteration of this matrix, ms"),
        ],
        (project(count, of_two, leader_seconds) for count in (64, 1024)),
    )


def memory() -> None:
    """The cap is on the address space, which counts mapped files and reserved memory too."""
    path = large()
    budget = ROWS * COLUMNS
    call = [PROGRAM, "nmf", path, "-o", FIT, "--force", "--quiet"]
    ways: dict[str, list[object]] = {
        "unsliced": [*call],
        "sliced, in memory": [*call, "--slices", 64],
        "out of core": ["prlimit", f"--as={budget}", *call, "--slices", 64, "--memory", budget],
    }

    def row(rank: int, name: str) -> Row:
        process = measure([*ways[name], "--rank", rank], repeats=2)
        run = json.loads((FIT / "summary.json").read_text())
        return [
            *(rank, name, f"{process.seconds:.2f}"),
            f"{iteration_seconds(run):.3f}" if "refine_seconds" in run else "",
            *(f"{process.megabytes:.0f}", f"{run['relative_error']:.6f}"),
        ]

    measure(["cksum", path])
    print_table(
        f"{4 * budget / 1e6:.0f} MB of cached data, a cap of {budget / 1e6:.0f} MB, all CPUs",
        ["Rank", "Way", "Whole command, s", "Iteration, s", "Peak MB", "Error"],
        (row(rank, name) for rank in (4, RANK) for name in ways),
    )


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    print(machine())
    for part in (accuracy, ranks, memory):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
