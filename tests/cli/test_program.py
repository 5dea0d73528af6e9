import re

import pytest


def commands(cofactor):
    listing = cofactor("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listing, re.MULTILINE)


def test_version(cofactor):
    assert re.fullmatch(r"cofactor \d+\.\d+\.\d+\n", cofactor("--version").stdout)


@pytest.mark.parametrize("call", [[], ["--seed", "1"], ["nonsense"]])
def test_a_missing_command_is_a_wrong_call(cofactor, call):
    done = cofactor(*call, status=2)
    assert "--help" in done.stdout + done.stderr


def test_examples_in_help_use_real_options(cofactor):
    for name in commands(cofactor):
        options, examples = cofactor(name, "--help").stdout.split("Examples:")
        own = [line for line in examples.splitlines() if f"cofactor {name} " in line]
        assert own
        for option in re.findall(r" (--[a-z-]+)", " ".join(own)):
            assert re.search(rf"  (-\w, )?{option}\s", options), (name, option)


def test_threads_do_not_spin_for_long_unless_asked(cofactor):
    shown = {"OMP_DISPLAY_ENV": "verbose"}
    assert "GOMP_SPINCOUNT = '3000'" in cofactor("--version", env=shown).stderr
    assert "= '77'" in cofactor("--version", env={**shown, "GOMP_SPINCOUNT": "77"}).stderr
