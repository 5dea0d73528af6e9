"""`simulate`, and through it what all commands share: options, signals and the result folder."""

import json
import os
import pty
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

SLOW = ["simulate", "tissue", "--pixels", "1000000", "--features", "60", "--gzip", "-o", "out"]


def test_the_files_hold_the_design(cofactor, tmp_path):
    cofactor("simulate", "paper", "--independent", "--gzip", "-o", "out")
    out = tmp_path / "out"
    data, pixels, means = (
        np.loadtxt(out / name, delimiter=",", skiprows=1)
        for name in ["data.csv.gz", "pixels.csv", "means.csv"]
    )
    modules = np.loadtxt(out / "features.csv", delimiter=",", skiprows=1, usecols=1, dtype=int)
    assert data.shape == (1000, 92)
    assert (data[:, :2] == pixels[:, :2]).all()
    noise = data[:, 2:] - means[modules - 1][:, pixels[:, 2].astype(int)].T
    assert noise.std() == pytest.approx(1, abs=0.01)
    summary = json.loads((out / "summary.json").read_text())
    assert sorted(summary["files"]) == sorted(os.listdir(out))
    colours = {colour for _, colour in Image.open(out / "truth.png").convert("RGB").getcolors()}
    assert (0x00, 0x72, 0xB2) in colours


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("", "an argument is missing"),
        ("tisue", "did you mean 'tissue'"),
        ("paper extra", "'extra' is one argument too many"),
        ("paper --pixles 5", "did you mean '--pixels'"),
        ("paper --pixels", "--pixels needs a value"),
        ("paper --pixels 2.5", "whole number"),
        ("paper --pixels 3", "takes 4 to"),
        ("paper --signal 0,5", "decimals follow a point"),
        ("paper --signal nan", "needs a number"),
        ("paper --phi 0", "above 0"),
        ("paper --seed -1", "from 0"),
        ("paper --threads 0", "at least 1"),
        ("paper --force=yes", "takes no value"),
        ("paper -o --force", "needs a value before"),
        ("paper --output=", "needs a name"),
        ("tissue --tau 2", "only to 'paper'"),
    ],
)
def test_wrong_calls(cofactor, tmp_path, call, words):
    assert words in cofactor("simulate", *call.split(), status=2).stderr
    assert not os.listdir(tmp_path)


def test_quiet_prints_nothing(cofactor):
    done = cofactor("simulate", "--quiet", "--pixels=1e2", "--", "PAPER")
    assert done.stdout + done.stderr == ""


def test_a_full_disk_leaves_nothing(cofactor, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = cofactor("simulate", "paper", "-o", "a/out", status=1, preexec_fn=limit)
    assert "a/out/data.csv: File too large" in done.stderr
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_writing_leaves_no_result(cofactor, program, tmp_path, sent):
    # A shell that starts the tests in the background has them ignore Ctrl-C.
    process = subprocess.Popen(
        [program, *SLOW],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not list(tmp_path.glob(".*/data*")) and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(sent)
    assert process.wait() == -sent
    assert len(os.listdir(tmp_path)) == (sent == signal.SIGKILL)
    cofactor("simulate", "paper", "-o", "out")
    assert os.listdir(tmp_path) == ["out"]


def test_progress_shows_on_a_terminal(program, tmp_path):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    process = subprocess.Popen([program, *SLOW], cwd=tmp_path, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    while b"%" not in shown:
        shown += os.read(screen, 1000)
    process.terminate()
    process.wait()
    os.close(screen)
    assert b"\r" in shown


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_simultaneous_runs_never_mix(cofactor, program, tmp_path, force):
    call = ["simulate", "paper", "--pixels", "50", "-q", *force]
    runs = [
        subprocess.Popen([program, *call, "-o", "out", "--seed", str(seed)], cwd=tmp_path)
        for seed in range(8)
    ]
    assert sum(run.wait() == 0 for run in runs) == (8 if force else 1)
    assert os.listdir(tmp_path) == ["out"]
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    cofactor(*call, "-o", "alone", "--seed", summary["options"]["seed"])
    for name in summary["files"][1:]:
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()
