"""The tests import the package from build/python, where `make test` puts it."""

import os
import subprocess
from pathlib import Path

import cofactor
import matplotlib
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]
matplotlib.use("agg")


@pytest.fixture
def program(tmp_path):
    """Run the program, and give its result folder."""

    def run(*arguments):
        folder = tmp_path / f"result{len(list(tmp_path.glob('result*')))}"
        command = [ROOT / "build" / "cofactor", *arguments, "-o", folder, "--quiet"]
        subprocess.run(list(map(str, command)), check=True, cwd=tmp_path)
        return folder

    return run


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("COFACTOR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}")
    return folder.resolve()


@pytest.fixture(scope="session")
def tissue():
    return cofactor.simulate("tissue", pixels=900, features=40, signal=4, random_state=1)


@pytest.fixture
def views():
    """Three groups of samples."""
    rng = np.random.default_rng(0)
    scores = np.eye(3)[np.arange(60) % 3] * 4 + rng.random((60, 3))
    ids = [f"s{i}" for i in range(60)]
    frames = {}
    for name, width in {"rna": 20, "protein": 8}.items():
        values = scores @ rng.random((3, width)) ** 3 + 0.1 * rng.random((60, width))
        columns = [f"{name}{j}" for j in range(width)]
        frames[name] = pd.DataFrame(values.round(9), ids, columns)
    return frames


@pytest.fixture
def table(views):
    return views["rna"]
