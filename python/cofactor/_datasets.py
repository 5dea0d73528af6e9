"""Arrays, sparse matrices, data frames and AnnData objects as the core's datasets."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

if TYPE_CHECKING:
    import pandas as pd

    from ._core import _Dataset, _Matrix

_FLOATS = [np.float64, np.float32]
_SPARSE = ["csr", "csc"]
_MOST_LINES = 2**31 - 1
_ID_NAMES = {
    spell(word)
    for word in ["id", "sample", "barcode", "cell", "spot", "pixel", "index", "Unnamed: 0"]
    for spell in (str.lower, str.upper, str.title)
}
_AXIS_NAMES = set("xyzXYZ")
_SPECIAL_NAMES = _ID_NAMES | _AXIS_NAMES


def is_a(value: object, module: str, name: str) -> bool:
    """isinstance() that imports nothing."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_mapping(value: object) -> TypeGuard[Mapping[Any, Any]]:
    """One of SciPy's sparse formats is a dict too."""
    return isinstance(value, Mapping) and not sparse.issparse(value)


def join_texts(texts: Sequence[str]) -> bytes:
    return ("\0".join(texts) + "\0" * bool(texts)).encode(errors="surrogateescape")


def as_texts(index: pd.Index) -> list[str]:
    labels: list[Any] = index.tolist()
    return labels if index.inferred_type == "string" else list(map(str, labels))


def counts_rows(index: pd.Index) -> bool:
    """Whether this is the index that pandas gives to rows without names."""
    return is_a(index, "pandas", "RangeIndex") and index.start == 0 and index.step == 1


@dataclass(slots=True)
class Dataset:
    name: str
    matrix: Any  # float32 or float64; a contiguous array, or canonical CSR or CSC
    features: list[str] | None = None
    index: pd.Index | None = None
    has_ids: bool = False  # the index is passed on
    coords: NDArray[np.float64] | None = None
    sections: tuple[NDArray[np.int32], list[str]] | None = None
    labels: list[str] | None = None

    def _matrix_fields(self) -> _Matrix:
        matrix = self.matrix
        rows, columns = matrix.shape
        is_double = matrix.dtype == np.float64
        if isinstance(matrix, np.ndarray):
            return rows, columns, matrix, is_double, not matrix.flags.c_contiguous, None, None
        if max(rows, columns) > _MOST_LINES:
            raise ValueError(f"{self.name}: the limit is {_MOST_LINES} rows and as many features")
        starts = np.ascontiguousarray(matrix.indptr, np.int64)
        indices = np.ascontiguousarray(matrix.indices, np.int32)
        values = np.ascontiguousarray(matrix.data)
        return rows, columns, values, is_double, matrix.format == "csc", starts, indices

    def fields(self) -> _Dataset:
        codes, names = self.sections or (None, [])
        return (
            os.fsencode(self.name),
            self._matrix_fields(),
            None if self.features is None else join_texts(self.features),
            join_texts(as_texts(self.index)) if self.has_ids else None,
            (self.coords, 0 if self.coords is None else self.coords.shape[1]),
            (codes, join_texts(names) if names else None, len(names)),
            None if self.labels is None else join_texts(self.labels),
        )


Input: TypeAlias = Dataset | str
"""Data in memory, or the path of a file."""


def as_floats(values: Any, **leniency: Any) -> Any:
    """As they are if they are float32 or float64, and otherwise converted."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.result_type(values, np.float32)), np.nan)
    if values is None or np.isscalar(values) or is_mapping(values):
        raise TypeError(f"a table of numbers is needed, not {type(values).__name__}")
    is_ready = type(values) is np.ndarray or (sparse.issparse(values) and values.format in _SPARSE)
    if not (is_ready and values.ndim == 2 and values.dtype in _FLOATS and 0 not in values.shape):
        values = check_array(
            values, accept_sparse=_SPARSE, dtype=_FLOATS, ensure_all_finite=False, **leniency
        )
    if isinstance(values, np.ndarray):
        return values if values.flags.forc and values.flags.aligned else values.copy()
    if not values.has_canonical_format:
        values = values.copy()
        values.sum_duplicates()
    return values


def find_rows(index: pd.Index, among: pd.Index) -> NDArray[np.intp]:
    """The position of each label among the others, or -1. The number 7 matches the id '7'."""
    if among.equals(index):
        return np.arange(len(index))
    if not among.is_unique:
        raise ValueError(f"'{among[among.duplicated()][0]}' is in the index more than once")
    if among.dtype.kind != index.dtype.kind and "O" in (among.dtype.kind, index.dtype.kind):
        index, among = index.map(str), among.map(str)
    return np.asarray(among.get_indexer(index))


def per_row(values: Any, what: str, rows: int, index: pd.Index | None, gaps: bool = False) -> Any:
    """Values that go with each row. Where both sides have an index, they are joined on it."""
    is_indexed = is_a(values, "pandas", "Series") or is_a(values, "pandas", "DataFrame")
    if is_indexed and index is not None and not values.index.equals(index):
        places = find_rows(index, values.index)
        absent = places < 0
        if not absent.any() or (gaps and not absent.all()):
            return values.reset_index(drop=True).reindex(places)
        if not (counts_rows(values.index) or counts_rows(index) and absent.all()):
            raise ValueError(f"the index of {what} lacks {index[absent][0]!r}, which the data has")
    values = values if is_indexed else np.asarray(values)
    if values.shape[:1] != (rows,):
        raise ValueError(f"the data has {rows} rows, and {what} has the shape {values.shape}")
    return values


def _factorize(values: Any, what: str) -> tuple[NDArray[np.int32], list[str]]:
    import pandas as pd

    if values.ndim != 1:
        raise ValueError(f"{what} needs one value per row, not the shape {values.shape}")
    codes, names = pd.factorize(values)
    return codes.astype(np.int32), list(map(str, names))


def as_labels(values: Any, name: str, rows: int, index: pd.Index | None) -> Input:
    """A class for each row, as `score` and `mask` take them. Missing ones are empty."""
    if is_path(values):
        return os.fsdecode(values)
    codes, names = _factorize(per_row(values, name, rows, index, gaps=True), name)
    labels = np.array([*names, ""], object)[codes].tolist()
    return Dataset(name, np.empty((rows, 0)), labels=labels)


def _are_equal(indexes: Sequence[pd.Index]) -> bool:
    return all(indexes[0].equals(index) for index in indexes[1:])


def sample_labels(labels: Any, views: list[Dataset]) -> Input | None:
    """A class for each sample of any view. `views` is empty when they are files."""
    if labels is None or is_path(labels):
        return None if labels is None else os.fsdecode(labels)
    indexes = [view.index for view in views if view.index is not None]
    index = next(iter(indexes), None)
    if not _are_equal(indexes):
        index = indexes[0].append(indexes[1:]).unique()
    if not views and is_a(labels, "pandas", "Series") and not counts_rows(labels.index):
        index = labels.index
    rows = len(index) if index is not None else views[0].matrix.shape[0] if views else len(labels)
    known = as_labels(labels, "labels", rows, index)
    if isinstance(known, Dataset) and index is not None:
        known.index, known.has_ids = index, not views or any(view.has_ids for view in views)
    return known


def _find_axes(names: Sequence[str]) -> list[int]:
    """The positions of x, y and perhaps z. Empty unless the first two are there."""
    present = _AXIS_NAMES.intersection(names)
    found = []
    for axis in "xyz":
        if not present & {axis, axis.upper()}:
            break
        found.append(names.index(axis if axis in present else axis.upper()))
    return found if len(found) > 1 else []


def _frame_values(frame: pd.DataFrame, name: str) -> Any:
    values = frame.to_numpy()
    if values.dtype.kind in "fiub":
        return values
    for column, dtype in frame.infer_objects().dtypes.items():
        if dtype.kind not in "fiub":
            raise ValueError(f"{name}: the column {column!r} holds no numbers; leave it out")
    return frame.to_numpy(np.float64, na_value=np.nan)


def _holds_text(frame: pd.DataFrame, column: int) -> bool:
    values = frame.iloc[:, column]
    return bool(values.dtype.kind == "O" and values.infer_objects().dtype.kind == "O")


def _is_measured(frame: pd.DataFrame, column: int) -> bool:
    values = frame.iloc[:, column]
    may_be = column > 0 and str(values.name).lower() != "id" and values.dtype.kind == "f"
    return may_be and bool((values % 1 > 0).any())


def _from_frame(frame: pd.DataFrame, name: str, sections: object) -> Dataset:
    """As in the program's tables, ids and the columns x, y and z are no features."""
    names = as_texts(frame.columns)
    special = _SPECIAL_NAMES.intersection(names)
    axes = _find_axes(names) if special else []
    taken = {*axes, *([names.index(sections)] if isinstance(sections, str) else [])}
    ids = {names.index(found) for found in special & _ID_NAMES}
    ids = {column for column in ids if not _is_measured(frame, column)}
    if names and (_holds_text(frame, 0) or axes and names[0] == "X"):
        ids.add(0)
    ids -= taken
    index = frame.index
    if ids and index.dtype.kind != "O":
        best = min(ids, key=lambda column: (not _holds_text(frame, column), column))
        index = frame.iloc[:, [best]].set_index(frame.columns[best]).index
    coords = np.column_stack([frame.iloc[:, axis] for axis in axes]) if axes else None
    taken |= ids
    if taken != set(range(len(taken))):
        kept = [column for column in range(len(names)) if column not in taken]
        frame, names = frame.iloc[:, kept], [names[column] for column in kept]
    elif taken:  # a slice copies nothing
        frame, names = frame.iloc[:, len(taken) :], names[len(taken) :]
    features = None if counts_rows(frame.columns) else names
    return Dataset(name, as_floats(_frame_values(frame, name)), features, index, coords=coords)


def spatial_coordinates(data: Any) -> Any:
    """Of an AnnData or MuData object, or None."""
    if "spatial" in data.obsm:
        return data.obsm["spatial"]
    axes = _find_axes(as_texts(data.obs.columns))
    return data.obs.iloc[:, axes] if axes else None


def _from_anndata(data: Any, name: str, layer: str | None) -> Dataset:
    if layer is not None and layer not in data.layers and (layer != "raw" or data.raw is None):
        raise ValueError(f"{name} has no layer '{layer}'; it has {list(data.layers)}")
    source = data.raw if layer == "raw" and layer not in data.layers else data
    matrix = data.layers[layer] if layer is not None and source is data else source.X
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix
    features = as_texts(source.var_names)
    coords = spatial_coordinates(data)
    return Dataset(name, as_floats(matrix), features, data.obs_names, coords=coords)


def _as_coordinates(values: Any) -> NDArray[np.float64]:
    axes = _find_axes(as_texts(values.columns)) if is_a(values, "pandas", "DataFrame") else []
    coords = np.ascontiguousarray(values.iloc[:, axes] if axes else values, np.float64)
    if coords.ndim != 2:
        raise ValueError(f"coords needs the columns x and y, not the shape {coords.shape}")
    return coords


def as_input(
    data: Any, name: str, layer: str | None = None, coords: Any = None, sections: Any = None
) -> Input:
    """`sections` is one value per row, or the name of a column of the frame or of `obs`."""
    if is_path(data):
        return os.fsdecode(data)
    is_anndata, is_frame = is_a(data, "anndata", "AnnData"), is_a(data, "pandas", "DataFrame")
    columns = data.obs if is_anndata else data if is_frame else {}
    if isinstance(sections, str) and sections not in columns:
        raise ValueError(f"{name} has no column '{sections}' to take the sections from")
    if layer is not None and not is_anndata:
        raise ValueError(f"layer applies to AnnData objects and files, and {name} is neither")
    if is_anndata:
        dataset = _from_anndata(data, name, layer)
    else:
        dataset = _from_frame(data, name, sections) if is_frame else Dataset(name, as_floats(data))
    rows, index = dataset.matrix.shape[0], dataset.index
    dataset.has_ids = index is not None and not counts_rows(index)
    if coords is not None:
        dataset.coords = per_row(coords, "coords", rows, index)
    if dataset.coords is not None:
        dataset.coords = _as_coordinates(dataset.coords)
    if isinstance(sections, str):
        dataset.sections = _factorize(columns[sections], "sections")
    elif sections is not None:
        dataset.sections = _factorize(per_row(sections, "sections", rows, index), "sections")
    return dataset


def share_ids(inputs: Sequence[Input]) -> None:
    """Beside a frame that was filtered or shuffled, the plain index 0, 1, ... holds ids too."""
    indexed = [item for item in inputs if isinstance(item, Dataset) and item.index is not None]
    indexes = [item.index for item in indexed if item.index is not None and item.has_ids]
    if any(index.dtype.kind in "iu" for index in indexes):
        for item in indexed:
            item.has_ids = True


def pair_repeated_ids_in_order(inputs: Sequence[Input]) -> None:
    """Views with one and the same index need no join, so it may repeat, as after resampling."""
    datasets = [item for item in inputs if isinstance(item, Dataset)]
    indexes = [item.index for item in datasets if item.index is not None]
    if len(indexes) == len(inputs) and _are_equal(indexes) and not indexes[0].is_unique:
        for dataset in datasets:
            dataset.has_ids = False


def is_collection(data: object) -> bool:
    """Whether a list holds tables, and not the rows of one."""
    return isinstance(data, list | tuple) and any(
        is_path(item) or len(getattr(item, "shape", ())) > 1 for item in data[:64]
    )
