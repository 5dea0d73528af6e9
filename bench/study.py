"""Rerun the simulation study in the supplement of the TRIFASE paper.

Each fit is saved as it ends, so an interrupted run goes on where it stopped. Saved fits are reused
only by the same build.
"""

import argparse
import csv
import hashlib
import json
import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import BUILD, CPUS, machine
from fitter import DRIVER, Measurements, fitter
from study_plan import STARTS, Cell, cells
from study_report import Results, mean, report


class Journal:
    """The fits that are done, by their description."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.Lock()
        # An interruption may have cut a line short; each record starts with its own newline.
        lines = path.read_text().splitlines() if path.exists() else []
        self.fits: dict[str, Measurements] = dict(
            json.loads(line) for line in lines if line.endswith("}]")
        )

    def add(self, key: str, measured: Measurements) -> None:
        with self.lock, self.path.open("a") as file:
            self.fits[key] = measured
            file.write("\n" + json.dumps([key, measured]))


def run_study(journal: Journal, starts: dict[Cell, int], sets: int, jobs: int) -> Results:
    stopping = threading.Event()

    def fit_data_set(seed: int) -> dict[Cell, Measurements]:
        fits = {}
        with fitter() as fit:
            for cell, count in starts.items():
                key = repr((*cell, count, seed))
                if stopping.is_set():
                    break
                if key not in journal.fits:
                    journal.add(key, fit(cell.image(seed), cell.fit(count), 1))
                fits[cell] = journal.fits[key]
        return fits

    results: Results = defaultdict(list)
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for done, fits in enumerate(pool.map(fit_data_set, range(1, sets + 1)), 1):
                print(f"{done} of {sets} data sets", file=sys.stderr)
                for cell, measured in fits.items():
                    results[cell].append(measured)
        finally:
            stopping.set()
    return results


def write_means(path: Path, results: Results) -> None:
    keys = list(next(iter(results.values()))[0])
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow([*Cell._fields, *(f"mean_{key}" for key in keys)])
        for cell, fits in results.items():
            table.writerow([*cell, *(f"{mean(fits, key):.5g}" for key in keys)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=30, help="data sets per configuration")
    parser.add_argument(
        "--other-starts", type=int, default=STARTS, help="starts away from the true settings"
    )
    parser.add_argument("--jobs", type=int, default=CPUS, help="data sets fitted at once")
    parser.add_argument("--quick", action="store_true", help="--sets 2 --other-starts 2")
    options = parser.parse_args()
    sets, other_starts = (2, 2) if options.quick else (options.sets, options.other_starts)

    folder = BUILD / "study"
    folder.mkdir(exist_ok=True)
    journal = Journal(folder / f"{hashlib.sha256(DRIVER.read_bytes()).hexdigest()[:16]}.jsonl")
    starts = {cell: STARTS if cell.is_at_true_settings() else other_starts for cell in cells()}
    results = run_study(journal, starts, sets, options.jobs)

    write_means(folder / "means.csv", results)
    minutes = sum(fit["cpu_seconds"] for fits in results.values() for fit in fits) / 60
    print(f"{sets} data sets; {STARTS} starts at the true settings and {other_starts} elsewhere.")
    print(f"{sets * len(results)} fits in {minutes:.1f} CPU minutes ({machine()}).")
    print(f"The means of every configuration are in {folder / 'means.csv'}.")
    report(results)


if __name__ == "__main__":
    main()
