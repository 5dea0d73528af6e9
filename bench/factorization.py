"""NMF and NTF beside RcppML, scikit-learn and tensorly; then the machine's limits, and memory.

Arguments pick parts by name: inputs such as `digits` or `digits:10`, `limits`, `memory`.
"""

import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import factor_inputs as inputs
import factor_peers as peers
import scipy.sparse
from common import BUILD, cofactor, machine, measure, print_table

PEER_LIMIT = 60  # seconds
MARGIN = 1.0001  # how near to a peer's final error counts as reaching it

Peers = dict[str, Callable[[inputs.Array, int], peers.Fit]]
MATRIX: Peers = {"RcppML": peers.rcppml, "scikit-learn": peers.scikit_learn}
MASKED: Peers = {"tensorly MU": peers.tensorly_multiplicative}
TENSOR: Peers = {"tensorly HALS": peers.tensorly_hals, **MASKED}
COUNTS: Peers = {"scikit-learn": peers.scikit_learn_kl}


@dataclass(frozen=True)
class Work:
    name: str
    ranks: tuple[int, ...]
    peers: Peers
    loss: str = "squared"


WORKS = [
    Work("pbmc3k", (10, 30), MATRIX),
    Work("large_sparse", (10, 30), MATRIX),
    Work("digits", (4, 10, 16, 64), MATRIX),
    Work("leukemia", (4, 16), MATRIX),
    Work("large_dense", (4, 16, 64), MATRIX),
    Work("digits_gaps", (10,), MASKED),
    Work("pbmc3k_counts", (10,), COUNTS, "kl"),
    Work("amino", (3,), TENSOR),
    Work("il2_response", (3,), MASKED),
    Work("large_tensor", (10,), TENSOR),
]


def is_chosen(*names: str) -> bool:
    return len(sys.argv) == 1 or any(name in sys.argv for name in names)


def give_up(*_: object) -> None:
    raise TimeoutError


def fit_ours(work: Work, rank: int, *options: object) -> tuple[float, float]:
    """The seconds of the fit, in a fresh process, and its error as the program reports it."""
    values, path = inputs.load(work.name)
    command = ["nmf", "--loss", work.loss] if values.ndim == 2 else ["ntf"]
    seconds: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        while len(seconds) < 9 and sum(seconds) < 0.3:
            _, summary = cofactor(*command, path, "--rank", rank, *options, folder=Path(folder))
            seconds.append(summary["fit_seconds"])
    return min(seconds), summary["divergence" if work.loss == "kl" else "relative_error"]


def compare(work: Work, rank: int) -> Iterator[list[object]]:
    values, _ = inputs.load(work.name)
    default_seconds, default_error = fit_ours(work, rank)
    default = [f"{default_seconds:.2g}", f"{default_error:.6g}"]
    for name, peer in work.peers.items():
        signal.alarm(PEER_LIMIT)
        try:
            fit = peer(values, rank)
        except TimeoutError:
            ratio = f"over {PEER_LIMIT / default_seconds:.0f}"
            yield [work.name, rank, name, f"over {PEER_LIMIT}", "", "", ratio, *default]
            continue
        finally:
            signal.alarm(0)
        judge = peers.divergence if work.loss == "kl" else peers.relative_error
        error = judge(values, fit.factors)
        seconds, reached = fit_ours(work, rank, "--target-error", error * MARGIN)
        ratio = f"{fit.seconds / seconds:.0f}" if reached <= error * MARGIN else "not reached"
        theirs = [f"{fit.seconds:.3g}", f"{error:.6g}"]
        yield [work.name, rank, name, *theirs, f"{seconds:.2g}", ratio, *default]


def comparisons() -> Iterator[list[object]]:
    for work in WORKS:
        if not inputs.is_available(work.name):
            print(f"skipped {work.name}: no real data", file=sys.stderr)
            continue
        for rank in work.ranks:
            if is_chosen(work.name, f"{work.name}:{rank}"):
                yield from compare(work, rank)


def limits() -> Iterator[list[object]]:
    for shape in ((50_000, 2_000), (2_000, 50_000)):
        output = measure([BUILD / "bench_iteration_limits", *shape, 4, 8, 16, 32, 64]).output
        for line in output.splitlines():
            rank, iteration, multiplying, reading = map(float, line.split())
            times = (f"{1000 * seconds:.1f}" for seconds in (iteration, multiplying, reading))
            share = max(reading, multiplying) / iteration
            yield [f"{shape[0]} x {shape[1]}", int(rank), *times, f"{share:.0%}"]


def memory() -> Iterator[list[object]]:
    for name, rank in (("large_dense", 16), ("large_sparse", 30), ("large_tensor", 10)):
        values, path = inputs.load(name)
        stored = 8 * values.nnz if scipy.sparse.issparse(values) else values.nbytes
        megabytes = (stored + 4 * rank * sum(values.shape)) / 1e6
        with tempfile.TemporaryDirectory() as folder:
            command = "nmf" if values.ndim == 2 else "ntf"
            peak = cofactor(command, path, "--rank", rank, folder=Path(folder))[0].megabytes
        yield [name, rank, f"{megabytes:.0f}", f"{peak:.0f}", f"{peak / megabytes:.2f}"]


def main() -> None:
    signal.signal(signal.SIGALRM, give_up)
    header = ["Input", "Rank", "Peer", "Its s", "Its error", "Our s to that", "Ratio"]
    header += ["Our s by default", "Our error"]
    print_table(f"Time to the peer's final error ({machine()})", header, comparisons())
    if is_chosen("limits"):
        header = ["Shape", "Rank", "Iteration ms", "FMA limit ms", "Read ms", "Share of limit"]
        print_table("One iteration on dense data", header, limits())
    if is_chosen("memory"):
        header = ["Input", "Rank", "Data and factors MB", "Peak MB", "Ratio"]
        print_table("Peak memory of the whole command", header, memory())


if __name__ == "__main__":
    main()
