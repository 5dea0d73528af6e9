"""Install the Python and R packages outside the checkout, in each way that users do."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.search(r'COF_VERSION "(.*)"', (ROOT / "include/cofactor/base.h").read_text())[1]

# With the flags and the relative paths of `make checked`, the core comes from ccache.
TOOLCHAIN = """
set(CMAKE_C_COMPILER cc)
set(CMAKE_C_COMPILER_LAUNCHER ccache)
set(COFACTOR_WERROR ON CACHE BOOL "")
"""


def examples(language):
    """The first example of the README and of the package's page."""
    pages = [page for page in [ROOT / "README.md", ROOT / f"docs/{language}.md"] if page.exists()]
    return [re.search(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)[1] for page in pages]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return tmp_path_factory.mktemp("bindings")


@pytest.fixture(scope="module")
def run(place):
    (place / "toolchain.cmake").write_text(TOOLCHAIN)
    data = Path(os.environ.get("COFACTOR_DATA", ROOT.parent / "shared" / "data"))
    environment = {
        **{name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
        "CCACHE_BASEDIR": place,
        "CMAKE_TOOLCHAIN_FILE": place / "toolchain.cmake",
        "COFACTOR": ROOT / "build" / "cofactor",
        "COFACTOR_DATA": data.resolve(),
        "MPLBACKEND": "agg",
        "SKBUILD_BUILD_DIR": "build",
        "TMPDIR": place,
        "_R_CHECK_FORCE_SUGGESTS_": "true",
    }

    def run(*command, cwd=place, **variables):
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd,
            env={name: str(value) for name, value in (environment | variables).items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run


@pytest.fixture(scope="module")
def repository(place, run):
    """The working tree as a repository, with whatever has not been committed yet."""
    folder = place / "repository"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    author = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in ["init"], ["add", "."], [*author, "commit", "-m", "Test"]:
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def python_sources(place, run, repository):
    run(sys.executable, "-m", "build", "--outdir", place / "dist", repository)
    [wheel] = place.glob(f"dist/cofactor-{VERSION}-cp311-abi3-*.whl")
    [sdist] = place.glob("dist/*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{repository.as_uri()}"}


@pytest.fixture(scope="module")
def python(place, run):
    run(sys.executable, "-m", "venv", place / "venv")
    return place / "venv" / "bin" / "python"


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_python_package(run, python, python_sources, source, tmp_path):
    pip = [python, "-m", "pip", "--no-cache-dir"] if source != "wheel" else [python, "-m", "pip"]
    run(*pip, "uninstall", "--yes", "cofactor")
    run(*pip, "install", "--no-compile", python_sources[source])
    for number, example in enumerate(examples("python")):
        (tmp_path / str(number)).mkdir()
        run(python, "-W", "error", "-c", example, cwd=tmp_path / str(number))
    assert list(tmp_path.glob("*/*/summary.json"))
    [package] = python.parents[1].glob("lib/*/site-packages/cofactor")
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()


def check_r_examples(run, library, folder):
    for number, example in enumerate(examples("r")):
        (folder / str(number)).mkdir()
        (folder / "example.R").write_text(f"options(warn = 2)\n{example}")
        run("Rscript", folder / "example.R", cwd=folder / str(number), R_LIBS=library)
    assert list(folder.glob("*/*/summary.json"))


def test_r_tarball_passes_the_check(place, run, repository, tmp_path):
    """The check installs the package, and runs its help pages' examples and its tests."""
    run("R", "CMD", "build", repository / "r")
    tarball, profile = f"cofactor_{VERSION}.tar.gz", place / "profile.R"
    # An empty index of packages keeps the check off the network.
    (place / "src/contrib").mkdir(parents=True)
    (place / "src/contrib/PACKAGES").touch()
    profile.write_text(f'options(repos = c(CRAN = "{place.as_uri()}"))\n')
    defaults = {"R_PROFILE_USER": profile, "CMAKE_GENERATOR": "Unix Makefiles"}
    report = run("R", "CMD", "check", "--no-manual", tarball, **defaults)
    assert re.search(r"^Status: (OK|\d+ NOTEs?)$", report, re.MULTILINE), report
    assert "no visible" not in report, report
    check_r_examples(run, place / "cofactor.Rcheck", tmp_path)


def test_r_package_from_git(run, repository, tmp_path):
    library = tmp_path / "library"
    library.mkdir()
    call = f'remotes::install_git("{repository.as_uri()}", subdir = "r", repos = character())'
    run("Rscript", "-e", call, R_LIBS=library)
    assert (library / "cofactor" / "DESCRIPTION").exists()
    check_r_examples(run, library, tmp_path)
