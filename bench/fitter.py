"""Python's side of fits.c."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from common import BUILD

DRIVER = BUILD / "bench_fits"
Settings = dict[str, Any]
Measurements = dict[str, float]


class Fitter(Protocol):
    def __call__(self, image: Settings, fit: Settings, threads: int) -> Measurements: ...


@contextmanager
def fitter() -> Iterator[Fitter]:
    """A function that simulates an image and fits it, in one process that lasts the block."""
    with subprocess.Popen(
        [DRIVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as driver:

        def run(image: Settings, fit: Settings, threads: int) -> Measurements:
            assert driver.stdin and driver.stdout
            task = json.dumps({"image": image, "fit": fit, "threads": threads})
            print(task, file=driver.stdin, flush=True)
            line = driver.stdout.readline()
            if not line:
                raise RuntimeError(f"this fit failed: {task}")
            return dict(json.loads(line))

        yield run
