"""What the benchmarks share: where things are, whole-process measurements, and tables."""

import json
import os
import platform
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("COFACTOR_BUILD", ROOT / "build"))
PROGRAM = BUILD / "cofactor"
DATA = Path(os.environ.get("COFACTOR_DATA", ROOT.parent / "shared" / "data"))
CPUS = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Process:
    seconds: float
    megabytes: float  # peak resident memory, in units of 10^6 bytes
    output: str


def measure(command: Sequence[object], repeats: int = 1) -> Process:
    """The fastest of several runs.

    Memory comes from GNU time, because a direct child would inherit this process's own peak.
    """
    runs = []
    with tempfile.NamedTemporaryFile("r") as report:
        for _ in range(repeats):
            started = time.perf_counter()
            output = subprocess.check_output(
                ["time", "--format=%M", "--output", report.name, *map(str, command)], text=True
            )
            seconds = time.perf_counter() - started
            runs.append(Process(seconds, int(Path(report.name).read_text()) * 1024 / 1e6, output))
    return min(runs, key=lambda run: run.seconds)


def cofactor(*arguments: object, folder: Path, repeats: int = 1) -> tuple[Process, dict[str, Any]]:
    """Run a command that writes a result folder, and read its summary."""
    process = measure([PROGRAM, *arguments, "-o", folder, "--force", "--quiet"], repeats)
    return process, json.loads((folder / "summary.json").read_text())


def score(folder: Path, labels: Path) -> dict[str, Any]:
    call = [PROGRAM, "score", folder, "--labels", labels, "--json", "--quiet"]
    return dict(json.loads(subprocess.check_output(list(map(str, call)))))


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(names, platform.machine())}, {CPUS} CPUs"


def print_table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is known."""
    print(f"\n{title}\n")
    print("| " + " | ".join(map(str, header)) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
