"""Load the compiled module, with the setting for idle threads that the program has."""

import os

__all__ = ["core"]

# libgomp reads this once, as it is loaded. Its default lets idle threads spin for milliseconds,
# which makes a fit several times slower when it shares its CPUs.
_is_ours = os.environ.keys().isdisjoint(["GOMP_SPINCOUNT", "OMP_WAIT_POLICY"])
if _is_ours:
    os.environ["GOMP_SPINCOUNT"] = "3000"
try:
    import cofactor._core as core
finally:
    if _is_ours:
        del os.environ["GOMP_SPINCOUNT"]
