from collections.abc import Callable
from typing import TypeAlias

from numpy import float32, float64, int32, int64
from numpy.typing import NDArray

# Each text is followed by a zero byte.
_Texts: TypeAlias = bytes
# Rows, columns, values, is float64, is column-major, and a sparse one's starts and indices.
_Matrix: TypeAlias = tuple[
    int, int, NDArray[float32 | float64], bool, bool, NDArray[int64] | None, NDArray[int32] | None
]
_Dataset: TypeAlias = tuple[
    bytes,  # name
    _Matrix,
    _Texts | None,  # features
    _Texts | None,  # ids
    tuple[NDArray[float64] | None, int],  # coordinates, and their number per row
    tuple[NDArray[int32] | None, _Texts | None, int],  # sections, their names and their number
    _Texts | None,  # labels
]
# Column type, number of columns, their names, and their values column by column.
_Block: TypeAlias = tuple[int, int, _Texts, _Texts | bytearray]
# Name, rows, columns and blocks.
_Table: TypeAlias = tuple[str, int, int, list[_Block]]
# summary.json and the tables.
_Folder: TypeAlias = tuple[bytes, list[_Table]]
# Is given a kind (-1 progress, 0 note, 1 warning), a text and the fraction that is done.
_Listener: TypeAlias = Callable[[int, bytes, float], None]

version: str

class Failure(Exception):
    args: tuple[int, bytes]  # cof_status and message

def run_command(
    command: str,
    inputs: tuple[_Texts, int],
    settings: tuple[_Texts, int],
    datasets: list[_Dataset],
    shape: list[int] | None,
    fit: _Folder | None,
    seed: int,
    threads: int,
    listener: _Listener,
    /,
) -> _Folder: ...
def open_folder(path: bytes, listener: _Listener, /) -> _Folder: ...
def save_folder(folder: _Folder, path: bytes, force: bool, listener: _Listener, /) -> None: ...
def segment_colour(segment: int, /) -> str: ...
