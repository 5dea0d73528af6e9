"""Images as data frames: read from imzML, or simulated."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ._datasets import is_path
from ._request import RandomState, Request

if TYPE_CHECKING:
    import pandas as pd


def read_imzml(
    path: str | os.PathLike[str],
    *,
    threads: int | None = None,
    verbose: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read a mass spectrometry image, with the .ibd file beside it.

    The frame has a row per pixel: x, y and perhaps z, then a float32 column per peak, named by its
    m/z. `options` are those of ``cofactor peaks``, such as ``min_mz=600`` or ``ppm=10``.
    ``peak_list`` is a file, or the m/z values themselves.
    """
    with _as_file(options.pop("peak_list", None)) as peak_list:
        request = Request([os.fsdecode(path)], {**options, "peak_list": peak_list})
        return request.run("peaks", threads=threads, verbose=verbose)["data"].frame(copy=False)


@contextmanager
def _as_file(peaks: Any) -> Iterator[Any]:
    if peaks is None or is_path(peaks):
        yield peaks
        return
    with tempfile.NamedTemporaryFile("w", prefix="peak_list") as file:
        print("mz", *map(float, peaks), sep="\n", file=file, flush=True)
        yield file.name


class Simulation(NamedTuple):
    """An image and its truth. Labels count from 1, and 0 is the background."""

    data: pd.DataFrame
    segments: pd.Series
    modules: pd.Series


def simulate(
    kind: Literal["tissue", "paper"] = "tissue", *, random_state: RandomState = 0, **options: Any
) -> Simulation:
    """Make an image whose segments and modules are known.

    "tissue" is a mass spectrometry image of a brain section, and "paper" the design of the TRIFASE
    paper. `options` are those of ``cofactor simulate``, such as ``pixels=10_000``.
    """
    made = Request([kind], options).run("simulate", random_state=random_state)
    modules = made["features"].frame().set_index("feature")["label"]
    return Simulation(made["data"].frame(copy=False), made["pixels"].frame()["label"], modules)
