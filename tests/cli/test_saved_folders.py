"""Folders that earlier releases wrote still work. They are kept without their figures.

Never write tests/saved/v1 again: a new format gets a folder of its own.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SAVED = Path(__file__).resolve().parents[1] / "saved" / "v1"
KINDS = ["cocluster", "nmf", "ntf", "ism", "ilsm", "pca", "mvmds", "gfa", "mofa"]


def inputs_of(folder):
    summary = json.loads((folder / "summary.json").read_text())
    return [SAVED / each["path"] for each in summary["inputs"]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_fit_gives_its_training_data_the_same_result(cofactor, tmp_path, kind):
    if kind == "mvmds":
        said = cofactor("score", SAVED / kind, "--labels", SAVED / "labels.csv", "--json")
        assert json.loads(said.stdout)["ari"] == 1
        return
    cofactor("project", SAVED / kind, *inputs_of(SAVED / kind), "-o", "new")
    name = "segments.csv" if kind == "cocluster" else "scores.csv"
    old, new = (
        pd.read_csv(folder / name).filter(regex="^(segment|factor)")
        for folder in [SAVED / kind, tmp_path / "new"]
    )
    assert old.shape == new.shape
    assert np.abs(old.values - new.values).max() <= 1e-3 * np.abs(old.values).max()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "mvmds"])
def test_a_later_or_damaged_folder_is_refused_with_the_cause(cofactor, tmp_path, kind):
    folder = shutil.copytree(SAVED / kind, tmp_path / "fit")
    call = ["project", folder, *inputs_of(folder)]
    for table in folder.glob("*.csv"):
        table.write_text(table.read_text()[:-4])
    assert "is damaged" in cofactor(*call, status=1).stderr
    summary = json.loads((folder / "summary.json").read_text())
    (folder / "summary.json").write_text(json.dumps({**summary, "format_version": 2}))
    assert "later version" in cofactor(*call, status=1).stderr
