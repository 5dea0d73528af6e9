"""The benchmarks' own parts: the baseline is a true rival, and the study meets the paper."""

import numpy as np
import pytest
from common import cofactor
from dense_trifase import DenseTrifase
from fitter import fitter
from study import Journal, run_study
from study_plan import Cell, cells
from study_report import mean, report


@pytest.mark.parametrize("steps", ["C,A", "C,C"])
def test_the_baseline_and_the_program_reach_one_loss(tmp_path, steps):
    size = ["--pixels", 40, "--features", 30]
    cofactor("simulate", "paper", *size, "--independent", folder=tmp_path / "paper")
    table = np.loadtxt(tmp_path / "paper/data.csv", delimiter=",", skiprows=1)
    model, random = DenseTrifase(table[:, 2:].T, table[:, :2], 0.5), np.random.default_rng(0)
    loss = min(model.start(3, 4, steps == "C,C", random).loss for _ in range(50))
    options = f"--method trifase --raw --modules 3 --segments 4 --phi 0.5 --steps {steps}".split()
    _, summary = cofactor(
        "cocluster", tmp_path / "paper/data.csv", *options, folder=tmp_path / "fit"
    )
    assert summary["objective"] == pytest.approx(loss, rel=1e-5)


def test_trifase_recovers_the_papers_design(tmp_path):
    cell = Cell(independent=False, pixels=100, method="C,A", phi=10.0)
    journal = tmp_path / "fits.jsonl"
    fits = run_study(Journal(journal), {cell: 50}, sets=30, jobs=2)[cell]
    assert mean(fits, "feature_rand") >= 0.97
    assert mean(fits, "pixel_rand") >= 0.95
    assert mean(fits, "tau") == pytest.approx(3, rel=0.05)

    journal.write_text(journal.read_text()[:-9])
    resumed = run_study(Journal(journal), {cell: 50}, sets=30, jobs=2)[cell]
    assert sum(old == new for old, new in zip(fits, resumed, strict=True)) == 29


def test_the_plan_holds_every_cell_of_the_report(capsys):
    cell = Cell(independent=True, pixels=100, method="fnmtf")
    with fitter() as fit:
        measured = fit(cell.image(1), cell.fit(2), 1)
    assert len(set(cells())) == 2 * 2 * (162 + 18) + 36
    report({cell: [measured] for cell in cells()})
    assert "| 1500 × 2000 |" in capsys.readouterr().out
