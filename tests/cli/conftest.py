"""Fixtures for end-to-end tests. COFACTOR names the program; the default is build/cofactor."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def program():
    return Path(os.environ.get("COFACTOR", ROOT / "build" / "cofactor")).resolve()


@pytest.fixture
def cofactor(program, tmp_path):
    """Run the program in the test's tmp_path, check its exit status, and return the process."""

    def run(*arguments, status=0, env=None, **options):
        options = {"cwd": tmp_path, "timeout": 120, **options}
        done = subprocess.run(
            [program, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="replace",
            env={**os.environ, **(env or {})},
            check=False,
            **options,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def info(cofactor):
    """The facts of `cofactor info`, or its message when a failure is expected."""

    def run(*arguments, status=0):
        done = cofactor("info", *arguments, "--json", status=status)
        return done.stderr if status else json.loads(done.stdout)

    return run


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets: COFACTOR_DATA, or ../shared/data. Skips the test without it."""
    folder = Path(os.environ.get("COFACTOR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}")
    return folder.resolve()
