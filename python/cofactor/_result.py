"""A result folder in memory. Texts and frames are made only when they are asked for."""

from __future__ import annotations

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

    from ._core import _Block, _Folder, _Table

# cof_column_type
_REAL, _SINGLE, _INTEGER, _TEXT = range(4)


def _split(texts: bytes | bytearray) -> list[str]:
    return texts.decode(errors="surrogateescape").split("\0")[:-1]


class Table:
    """One CSV file of a result. Arrays are views of the result's own memory."""

    def __init__(self, fields: _Table) -> None:
        _, self.rows, _, blocks = fields
        self._blocks = [(_split(block[2]), block) for block in blocks]

    def __contains__(self, column: str) -> bool:
        return any(column in names for names, _ in self._blocks)

    def _find(self, column: str) -> tuple[int, _Block]:
        for names, block in self._blocks:
            if column in names:
                return names.index(column), block
        raise KeyError(column)

    def _values(self, block: _Block) -> NDArray[Any]:
        kind, count, _, content = block
        dtype = np.float32 if kind == _SINGLE else np.float64
        return np.frombuffer(content, dtype).reshape(count, self.rows).T

    def texts(self, column: str) -> list[str] | None:
        """None when the column is absent or holds numbers."""
        block = self._find(column)[1] if column in self else None
        return _split(block[3]) if block and block[0] == _TEXT else None

    def numbers(self, column: str) -> NDArray[Any]:
        position, block = self._find(column)
        return self._values(block)[:, position]

    def matrix(self, prefix: str, count: int) -> NDArray[Any]:
        """The columns prefix1, prefix2 and so on."""
        position, block = self._find(prefix + "1")
        return self._values(block)[:, position : position + count]

    def frame(self, copy: bool = True) -> pd.DataFrame:
        import pandas as pd

        parts = []
        for names, block in self._blocks:
            if block[0] == _TEXT:
                parts.append(pd.DataFrame({names[0]: _split(block[3])}))
                continue
            values = self._values(block)
            if block[0] == _INTEGER and not np.isnan(values).any():
                values = values.astype(np.int64)
            parts.append(pd.DataFrame(values, columns=names, copy=copy))
        # pandas 3 copies lazily, and objects to being told.
        return pd.concat(parts, axis=1, **({"copy": False} if pd.__version__ < "3" else {}))


class Result:
    def __init__(self, fields: _Folder) -> None:
        self.fields = fields

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = json.loads(self.fields[0])
        return summary

    @property
    def names(self) -> list[str]:
        return [table[0].removesuffix(".csv") for table in self.fields[1]]

    def __getitem__(self, name: str) -> Table:
        names = self.names
        if name not in names:
            raise KeyError(f"this result has no table '{name}'; it has {', '.join(names)}")
        return Table(self.fields[1][names.index(name)])
