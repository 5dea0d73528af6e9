"""Install the build, and use it as another project would."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    return subprocess.check_output(list(map(str, command)), text=True, env=environment)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", ROOT / "build", "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libcofactor.a")).parent


def check_example(program, **variables):
    assert float(run(program, **variables).split()[-1]) > 0.8


@pytest.mark.parametrize("library", ["cofactor", "cofactor_static"])
def test_cmake_package(prefix, tmp_path, library):
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLIBRARY=cofactor::{library}"]
    run("cmake", "-S", ROOT / "examples", "-B", tmp_path, *settings)
    run("cmake", "--build", tmp_path)
    check_example(tmp_path / "cocluster")


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(libraries, tmp_path, static):
    query = ["pkg-config", "--cflags", "--libs", *["--static"] * static, "cofactor"]
    flags = run(*query, PKG_CONFIG_PATH=libraries / "pkgconfig")
    if static:
        flags = flags.replace(
            "-lcofactor", "-Wl,--whole-archive -l:libcofactor.a -Wl,--no-whole-archive"
        )
    run("cc", ROOT / "examples/cocluster.c", "-o", tmp_path / "example", *flags.split())
    check_example(tmp_path / "example", LD_LIBRARY_PATH="" if static else libraries)


def test_the_program_is_installed(prefix):
    assert run(prefix / "bin/cofactor", "--version").startswith("cofactor ")


def test_the_library_exports_what_the_one_header_declares(prefix, libraries):
    header = run("cc", "-E", "-I", prefix / "include", prefix / "include/cofactor/cofactor.h")
    declared = set(re.findall(r'visibility\("default"\)[^;]*?(cof_\w+)\(', header))
    symbols = run("nm", "--dynamic", "--defined-only", libraries / "libcofactor.so")
    assert set(re.findall(r" [A-Z] (\w+)", symbols)) == declared


def test_static_symbols_cannot_clash_with_a_users(libraries):
    symbols = run("nm", "--extern-only", "--defined-only", libraries / "libcofactor.a")
    names = re.findall(r" [A-Z] ([A-Za-z]\w+)", symbols)
    assert names
    assert [name for name in names if not name.startswith("cof_")] == []


def test_each_header_stands_alone(prefix):
    headers = sorted(prefix.glob("include/cofactor/*.h"))
    run("cc", "-fsyntax-only", "-std=c11", "-pedantic-errors", "-I", prefix / "include", *headers)
