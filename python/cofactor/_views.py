"""What the estimators for several tables about the same samples share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from . import _plots
from ._datasets import (
    Input,
    as_floats,
    as_input,
    is_a,
    is_collection,
    is_mapping,
    is_path,
    pair_repeated_ids_in_order,
    sample_labels,
    share_ids,
)
from ._factors import FactorModel, precision_of, scores_of
from ._model import row_index, views_of
from ._request import Request
from ._result import Result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def _split_columns(
    table: Any, views: Sequence[int] | Mapping[str, Any]
) -> list[Any] | dict[str, Any]:
    is_frame = is_a(table, "pandas", "DataFrame")
    table = table if is_frame else as_floats(table)
    cells = table.iloc if is_frame else table
    if isinstance(views, Mapping) and not all(isinstance(v, Integral) for v in views.values()):
        by_name = table.loc if is_frame else table
        return {name: by_name[:, columns] for name, columns in views.items()}
    widths = list(views.values() if isinstance(views, Mapping) else views)
    if sum(widths) != table.shape[1] or min(widths) < 1:
        raise ValueError(f"X has {table.shape[1]} columns, and views gives the widths {widths}")
    parts = [cells[:, start:end] for start, end in pairwise(accumulate(widths, initial=0))]
    return dict(zip(views, parts, strict=True)) if isinstance(views, Mapping) else parts


def _is_one_table(X: Any) -> bool:
    several = is_mapping(X) or is_a(X, "mudata", "MuData") or is_collection(X)
    return not several and not is_path(X)


def view_request(
    X: Any, views: Any = None, layer: str | None = None, fitted: Sequence[str] = ()
) -> Request:
    """Views without names take those of the `fitted` ones in order. None is an absent view."""
    if is_a(X, "mudata", "MuData"):
        X = X.mod
    elif views is not None and _is_one_table(X):
        X = _split_columns(X, views)
    elif is_a(X, "pandas", "DataFrame") and X.columns.nlevels > 1:
        X = {name: X[name] for name in X.columns.unique(0)}
    if is_mapping(X):
        names, tables = list(map(str, X)), list(X.values())
    else:
        tables = list(X) if is_collection(X) else [X]
        names = [f"view{i + 1}" for i in range(len(tables))] if len(tables) > 1 else ["data"]
        names = list(fitted) if len(fitted) == len(tables) else names
    if not _is_one_table(X) and all(table is None for table in tables):
        raise ValueError("there are no views")
    inputs: list[Input] = [
        as_input(table, name, layer)
        for name, table in zip(names, tables, strict=True)
        if table is not None or len(tables) == 1
    ]
    share_ids(inputs)
    pair_repeated_ids_in_order(inputs)
    return Request(inputs, {"layer": layer} if any(map(is_path, inputs)) else {})


@dataclass(eq=False, repr=False, kw_only=True)
class MultiViewModel(FactorModel):
    """The parameters and methods of the estimators that integrate views.

    The data is a list or dict of tables, a MuData object, or a frame with two levels of column
    names. Each table is an array, a sparse matrix, a DataFrame, an AnnData object or a file.
    Frames and AnnData objects are joined on their index, and a sample may lack some views.

    Parameters
    ----------
    views : list or dict, optional
        How one wide table, such as a pipeline passes on, divides into views: their widths, or by
        name their widths or columns.
    normalize, transformation, scale : str or dict, optional
        The program's ``--normalize``, ``--transform`` and ``--scale``, for all views or by name.
        By default they are chosen from each view's values.
    raw : bool, default=False
        Turn off each step of preprocessing that is not given.
    layer : str, optional
        Of AnnData objects or files: "raw", or a layer in place of X.

    Attributes
    ----------
    variance_explained_ : DataFrame of shape (n_views, n_components_)
        Each factor's share of each view.
    """

    views: Sequence[int] | Mapping[str, Any] | None = None
    normalize: str | Mapping[str, str] | None = None
    transformation: str | Mapping[str, str] | None = None
    scale: str | Mapping[str, str] | None = None
    raw: bool = False
    layer: str | None = None

    _own: ClassVar[frozenset[str]] = FactorModel._own | {"views"}

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        weights = options.get("view_weights")
        if isinstance(weights, Iterable) and not isinstance(weights, Mapping | str):
            options["view_weights"] = ",".join(map(str, weights))
        return options

    def fit(self, X: Any, y: object = None, *, labels: Any = None) -> Self:
        """Fit the views. Known `labels` colour the figures that `save` writes, and no more.

        A MuData object gets scores in ``obsm`` and each modality gets loadings in ``varm``, as do
        the AnnData objects of a list or dict; see `key_added`.
        """
        request = view_request(X, self.views, self.layer)
        request.options["labels"] = sample_labels(labels, request.datasets)
        self._fit(request)
        self._annotate_input(X)
        if self.key_added and not is_a(X, "mudata", "MuData"):
            named = dict(zip(self._view_names(), X, strict=False)) if is_collection(X) else X
            for name, view in views_of(named).items():
                self._annotate_rows(view, self._find_rows(view.obs_names), self._key())
                self._annotate_view(view, name, self._key())
        return self

    def _view_names(self) -> list[str]:
        return [view["name"] for view in self.summary_["views"]]

    def _scores(self, X: Any, result: Result, indexes: list[pd.Index], dtype: Any) -> Any:
        scores = scores_of(result, dtype)
        if _is_one_table(X):
            return scores
        index = row_index(result["scores"], indexes)
        return scores if index is None else self._frame(scores, index)

    def fit_transform(
        self, X: Any, y: object = None, *, labels: Any = None
    ) -> NDArray[Any] | pd.DataFrame:
        """Fit, and give the scores: a frame if views were joined on an index, or else an array."""
        return self._scores(X, self.fit(X, labels=labels)._fitted, self._indexes, self._precision)

    @property
    def components_(self) -> NDArray[Any]:
        """A view that was split into two parts has positive minus negative loadings."""
        components, parts, first = super().components_, [], 0
        for view in self.summary_["views"]:
            end = first + view["features"] * (2 if view.get("split") else 1)
            own = components[:, first:end]
            parts.append(np.subtract(*np.hsplit(own, 2)) if view.get("split") else own)
            first = end
        return np.hstack(parts)

    @property
    def variance_explained_(self) -> pd.DataFrame:
        return self.table("variance").set_index("view").filter(like="factor")

    def plot_variance(self) -> Figure:
        """Draw each factor's share of each view as a heat map."""
        shares = self.variance_explained_
        factors = range(1, shares.shape[1] + 1)
        return _plots.heat_map(shares.to_numpy(), shares.index, factors, ("", "factor", "share"))


class ProjectingModel(MultiViewModel):
    """A multi-view model that can score new samples."""

    def transform(self, X: Any) -> NDArray[Any] | pd.DataFrame:
        """The scores of new samples. Leave an absent view out of a dict, or give None for it."""
        features = self._features()
        views = self.views
        if views is None and len(features) > 1 and isinstance(X, np.ndarray):
            views = list(map(len, features.values()))
        request = view_request(X, views, self.layer, list(features))
        for dataset in request.datasets:
            if dataset.name in features:
                self._name_features(dataset, features[dataset.name])
            elif dataset.features is None:
                raise ValueError(f"give these views by name, or all in order: {list(features)}")
        indexes = [item.index for item in request.datasets if item.index is not None]
        return self._scores(X, self._project(request), indexes, precision_of(request))
