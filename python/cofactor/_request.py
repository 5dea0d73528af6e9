"""One call of one of the core's commands."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

from ._datasets import Dataset, Input, is_path, join_texts
from ._extension import core
from ._reporting import Reporter
from ._result import Result

RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None
_SEEDS = 2**63
_MOST_THREADS = 1024


def _seed(random_state: RandomState) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if not isinstance(random_state, Integral):
        return int(check_random_state(random_state).randint(2**31 - 1))
    if not 0 <= int(random_state) < _SEEDS:
        raise ValueError(f"random_state is from 0 to {_SEEDS - 1}, not {random_state}")
    return int(random_state)


def _threads(threads: int | None) -> int:
    if threads is not None and not 1 <= operator.index(threads) <= _MOST_THREADS:
        raise ValueError(f"threads is None, or from 1 to {_MOST_THREADS}, not {threads}")
    return threads or 0


@dataclass(slots=True)
class Request:
    inputs: list[Input]
    # The program's options, with underscores. A dataset stands for a file, a list repeats the
    # option, a dict gives NAME=VALUE for each of its items, and None leaves the default.
    options: dict[str, Any] = field(default_factory=dict)
    shape: list[int] | None = None  # of a tensor, whose values the first input holds

    @property
    def datasets(self) -> list[Dataset]:
        return [item for item in self.inputs if isinstance(item, Dataset)]

    def run(
        self,
        command: str,
        fit: Result | None = None,
        random_state: RandomState = 0,
        threads: int | None = None,
        verbose: int | None = None,
        words: Mapping[str, str] = {},
    ) -> Result:
        """`words` has Python's name for each option that it calls otherwise."""
        lent: list[Dataset] = []

        def spell(value: Any, name: str) -> list[str]:
            if isinstance(value, bool | np.bool_):
                return ["true" if value else "false"]
            if isinstance(value, Dataset):
                lent.append(value)
                return [value.name]
            if is_path(value):
                return [os.fsdecode(value)]
            if isinstance(value, Real):
                return [str(value)]
            if isinstance(value, list | tuple | range | np.ndarray):
                return [text for item in value for text in spell(item, name)]
            if isinstance(value, Mapping):
                return [f"{key}={text}" for key in value for text in spell(value[key], name)]
            raise TypeError(f"{words.get(name, name)} cannot be of type {type(value).__name__}")

        inputs = ["the fit"] * (fit is not None) + spell(self.inputs, "X")
        settings = []
        for name, value in self.options.items():
            for text in [] if value is None else spell(value, name):
                settings += [name.replace("_", "-"), text]
        if len({dataset.name for dataset in lent}) < len(lent):
            raise ValueError(f"the inputs need distinct names, not {[d.name for d in lent]}")
        with Reporter(verbose, words) as reporter:
            fields = core.run_command(
                command,
                (join_texts(inputs), len(inputs)),
                (join_texts(settings), len(settings) // 2),
                [dataset.fields() for dataset in lent],
                self.shape,
                fit.fields if fit else None,
                _seed(random_state),
                _threads(threads),
                reporter,
            )
        return Result(fields)
