"""What report.html and the figures cost: their share of a run, the page's size, and its opening.

Arguments, if any, pick the rows whose names hold them.
"""

import importlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import BUILD, DATA, PROGRAM, ROOT, machine, measure, print_table

WORK = BUILD / "bench" / "report"
Job = tuple[str, list[object]]


def real_jobs() -> Iterator[Job]:
    if not DATA.is_dir():
        print(f"Skipped the real data sets: there is no {DATA}")
        return
    spatial, multiview = DATA / "spatial", DATA / "multiview"
    yield "mouse_bladder", ["cocluster", spatial / "mouse_bladder.csv.gz"]
    yield "dlpfc_151510", ["cocluster", spatial / "dlpfc_151510.csv.gz"]
    yield "dlpfc_151510", ["cocluster", spatial / "dlpfc_151510.csv.gz", "--segments=7"]
    yield "starmap_bz5", ["cocluster", spatial / "starmap_bz5.csv.gz"]
    counts = ["--segments=4", "--modules=5"]
    yield "starmap_bz5", ["cocluster", spatial / "starmap_bz5.csv.gz", *counts]
    yield "made_barley_seed", ["cocluster", DATA / "imzml" / "made_barley_seed.imzML"]
    yield "mouse_bladder", ["nmf", spatial / "mouse_bladder.csv.gz", "--rank=8"]
    for name, command in [("digits", "ism"), ("digits", "pca"), ("tcga_breast", "ilsm")]:
        views = [path for path in sorted((multiview / name).iterdir()) if path.stem != "labels"]
        yield name, [command, *views, "--rank=10", f"--labels={multiview / name / 'labels.csv'}"]


def large_jobs() -> Iterator[Job]:
    image = WORK / "million" / "data.csv"
    if not image.exists():
        size = ["--pixels", 1000000, "--features", 40]
        measure([PROGRAM, "simulate", "tissue", *size, "-o", image.parent])
    counts = ["--segments=7", "--modules=8"]
    yield "a million pixels × 40", ["cocluster", image, *counts]
    cells = WORK / "cells.csv"
    if not cells.exists():
        places = np.loadtxt(image, delimiter=",", skiprows=1, usecols=(0, 1))
        places += np.random.default_rng(0).uniform(-1, 1, places.shape)
        np.savetxt(cells, places, "%.3f", ",", header="x,y", comments="")
    yield "the same, scattered", ["cocluster", image, f"--coords={cells}", *counts]


def seconds_to_open(browser: Any, page: Path) -> float:
    started = time.perf_counter()
    browser.open(page)
    browser.screenshot()
    return time.perf_counter() - started


def rows(browser: Any, wanted: list[str]) -> Iterator[list[object]]:
    out = WORK / "out"
    for jobs, repeats in [(real_jobs(), 5), (large_jobs(), 1)]:
        for name, arguments in jobs:
            if wanted and not any(word in name for word in wanted):
                continue
            call = [BUILD / "bench_report", *arguments, f"--output={out}", "--force"]
            runs = [measure(call).output.split() for _ in range(repeats)]
            whole, drawing, map_alone = np.array(runs, float).min(axis=0)
            page = out / "report.html"
            yield [
                name,
                " ".join(str(word) for word in arguments if "/" not in str(word)),
                f"{whole:.3g} s",
                f"{1000 * drawing:,.1f} ms",
                f"{drawing / (whole - drawing):.1%}",
                f"{(drawing - map_alone) / (whole - drawing + map_alone):.1%}",
                f"{page.stat().st_size / 1e6:.2f} MB",
                f"{seconds_to_open(browser, page):.2f} s",
            ]


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    sys.path.append(str(ROOT / "tests" / "cli"))
    browser = importlib.import_module("browser").Browser()
    try:
        header = ["Data", "Command", "Whole run", "Page and figures", "Added"]
        header += ["Beyond segments.png", "Page", "Opens in"]
        print_table(f"The report, on {machine()}", header, rows(browser, sys.argv[1:]))
    finally:
        browser.close()


if __name__ == "__main__":
    main()
