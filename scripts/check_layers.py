"""Check that each folder of src/ includes only itself and the layers before it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "base",
    "kernels",
    "matrix",
    "spatial",
    "cluster",
    "cocluster",
    "factor",
    "multiview",
    "spectra",
    "io",
    "report",
    "workflow",
    "commands",
]
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"/]+)/')


def includes(folder: Path) -> Iterator[tuple[Path, int, str]]:
    """Each quoted include under a folder: its file, its line, and the folder that it names."""
    for path in sorted(folder.rglob("*.[ch]")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if match := INCLUDE.match(line):
                yield path, number, match[1]


def violations(root: Path) -> Iterator[str]:
    allowed = {root / "include": ["cofactor"]}
    for folder in sorted((root / "src").iterdir()):
        if folder.name in LAYERS:
            allowed[folder] = ["cofactor", *LAYERS[: LAYERS.index(folder.name) + 1]]
        else:
            yield f"src/{folder.name} is not one of the layers"
    for folder, layers in allowed.items():
        for path, number, used in includes(folder):
            if used not in layers:
                yield f"{path.relative_to(root)}:{number}: {folder.name} may not include {used}"


def main() -> int:
    found = list(violations(Path(sys.argv[1] if len(sys.argv) > 1 else ".")))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
