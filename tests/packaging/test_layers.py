import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check_layers.py"


def test_an_upward_include_is_found(tmp_path):
    (tmp_path / "src/matrix").mkdir(parents=True)
    (tmp_path / "src/matrix/a.c").write_text('#include "base/pool.h"\n#include "io/summary.h"\n')
    done = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stdout == "src/matrix/a.c:2: matrix may not include io\n"
