"""Co-clustering of an image's pixels and features."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin

from . import _plots
from ._datasets import (
    Dataset,
    Input,
    as_input,
    as_labels,
    is_a,
    is_collection,
    is_mapping,
    is_path,
    share_ids,
    spatial_coordinates,
)
from ._model import Model, pick
from ._request import Request
from ._result import Result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def _named(data: Any, prefix: str) -> dict[str, Any] | None:
    """The items of a dict or of a list of tables, or None for a single table."""
    if is_mapping(data):
        return {str(name): item for name, item in data.items()}
    return {f"{prefix}{i + 1}": x for i, x in enumerate(data)} if is_collection(data) else None


def _per_section(value: Any, count: int, what: str) -> list[Any]:
    if count == 1 or value is None or isinstance(value, str):
        return [value] * count
    if not isinstance(value, list | tuple) or len(value) != count:
        raise ValueError(f"with {count} sections, {what} needs a list with one item for each")
    return list(value)


def _as_mask(mask: Any, pixels: Input, name: str) -> Input:
    if isinstance(pixels, Dataset):
        return as_labels(mask, name, pixels.matrix.shape[0], pixels.index)
    return as_labels(mask, name, 0 if is_path(mask) else len(mask), None)


def _labels(result: Result, table: str, column: str) -> NDArray[np.intp]:
    return result[table].numbers(column).astype(np.intp) - 1


@dataclass(eq=False, repr=False)
class SpatialCoclustering(ClusterMixin, Model):  # type: ignore[misc]
    """Group an image's pixels into segments and its features into modules.

    This is ``cofactor cocluster``. See `Model` for the parameters that all estimators share.

    Parameters
    ----------
    segments, modules : int or "auto", default="auto"
        The numbers of groups of pixels and of features.
    method : {"spatial", "trifase", "fnmtf", "lp-fnmtf", "kmeans"}, optional
        The default model, "spatial", or a published one.
    smoothing : float, optional
        How strongly neighbours prefer one segment; 0 is not at all.
    phi : float, optional
        The range of the noise's correlation, in neighbour spacings. By default it is estimated.
    steps : str, optional
        TRIFASE's steps for features and pixels, such as "C,A".
    starts, max_iter : int, optional
        The number of fits to choose the best from, and the most sweeps of one.
    centre_sections : bool, default=False
        Remove each section's own mean from every feature.
    normalize, transformation, scale : str, optional
        The program's ``--normalize``, ``--transform`` and ``--scale``.
    raw : bool, default=False
        Turn off each of those three that is not given.
    layer : str, optional
        Of an AnnData object or file: "raw", or a layer in place of X.

    Attributes
    ----------
    labels_ : ndarray of shape (n_pixels,)
        Each pixel's segment, from 0; the background is -1.
    feature_labels_ : ndarray of shape (n_features,)
        Each feature's module, from 0.
    means_ : ndarray of shape (n_modules_, n_segments_)
        The block means.
    segments_, modules_, markers_ : DataFrame
        The tables of the result folder. As in its files and figures, they count from 1.

    Examples
    --------
    >>> tissue = cofactor.simulate("tissue", pixels=2000)
    >>> model = cofactor.SpatialCoclustering(segments=7, modules=8).fit(tissue.data)
    >>> model.means_.shape
    (8, 7)
    """

    segments: int | Literal["auto"] = "auto"
    modules: int | Literal["auto"] = "auto"
    _: KW_ONLY
    method: str | None = None
    smoothing: float | None = None
    phi: float | Literal["auto"] | None = None
    steps: str | None = None
    starts: int | Literal["auto"] | None = None
    max_iter: int | None = None
    centre_sections: bool = False
    normalize: str | None = None
    transformation: str | None = None
    scale: str | None = None
    raw: bool = False
    layer: str | None = None

    _command: ClassVar[str] = "cocluster"
    _row_table: ClassVar[str] = "segments"

    def _request(self, X: Any, coords: Any, sections: Any, mask: Any, modalities: Any) -> Request:
        if is_a(X, "mudata", "MuData"):
            (name, first), *others = X.mod.items()
            if coords is None and spatial_coordinates(first) is None:
                coords = spatial_coordinates(X)
                coords = (
                    coords if coords is None else np.asarray(coords)[X.obsmap[name].ravel() > 0]
                )
            X, modalities = {name: first}, modalities or dict(others)
        tables = _named(X, "section") or {"data": X}
        count = len(tables)
        request = Request([])
        for (name, table), own_coords in zip(
            tables.items(), _per_section(coords, count, "coords"), strict=True
        ):
            request.inputs.append(as_input(table, name, self.layer, own_coords, sections))
        if len(request.datasets) < count:
            request.options = {"layer": self.layer, "coords": coords, "section_column": sections}
        masks = [mask] if is_path(mask) else _per_section(mask, count, "mask")
        request.options["mask"] = [
            _as_mask(item, pixels, "mask" if count == 1 else f"mask of {name}")
            for item, pixels, name in zip(masks, request.inputs, tables, strict=False)
            if item is not None
        ]
        further = {} if modalities is None else _named(modalities, "modality")
        request.options["modality"] = [
            as_input(table, f"{name} of {section}" if position else name)
            for name, items in ({"modality": modalities} if further is None else further).items()
            for position, (section, table) in enumerate(
                zip(tables, _per_section(items, count, name), strict=True)
            )
        ]
        if request.options["modality"]:
            share_ids(request.inputs + request.options["modality"])
        return request

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        coords: Any = None,
        sections: Any = None,
        mask: Any = None,
        modalities: Any = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array, sparse matrix, DataFrame, AnnData, MuData or path, or a list or dict of them
            One row per pixel. Several tables are sections of one study. An AnnData object gets
            ``obs["cocluster_segment"]`` and ``var["cocluster_module"]``; see `key_added`.
        y : ignored
        coords : array or DataFrame of shape (n_pixels, 2 or 3), optional
            By default the columns x, y and z of a frame, or ``obsm["spatial"]``.
        sections : array of shape (n_pixels,) or str, optional
            Each pixel's section, or the name of the column that holds it.
        mask : array of shape (n_pixels,), path or "auto", optional
            True for the tissue's pixels. The others become background.
        modalities : dict of tables, optional
            Further measurements of the same pixels, by name.
        """
        self._fit(self._request(X, coords, sections, mask, modalities))
        self._annotate_input(X)
        first = 0
        for table, read in zip(
            (_named(X, "") or {}).values(), self.summary_["inputs"], strict=False
        ):
            if self.key_added and is_a(table, "anndata", "AnnData"):
                self._annotate_rows(table, first + np.arange(table.n_obs), self._key())
                self._annotate_view(table, next(iter(self._features())), self._key())
            first += read["observations"]
        return self

    def _predict(
        self,
        X: Any,
        coords: Any = None,
        sections: Any = None,
        mask: Any = None,
        modalities: Any = None,
    ) -> tuple[Request, Result]:
        first, *further = self._features().values()
        request = self._request(X, coords, sections, mask, modalities)
        fitted = [names for names in [first, *further] for _ in request.inputs]
        for item, names in zip(request.inputs + request.options["modality"], fitted, strict=False):
            if isinstance(item, Dataset):
                self._name_features(item, names)
        return request, self._project(request)

    def predict(
        self,
        X: Any,
        *,
        coords: Any = None,
        sections: Any = None,
        mask: Any = None,
        modalities: Any = None,
    ) -> NDArray[np.intp]:
        """The segments of new pixels, counted as `labels_`. The arguments are those of `fit`."""
        return _labels(
            self._predict(X, coords, sections, mask, modalities)[1], "segments", "segment"
        )

    def score(self, X: Any, y: Any, *, coords: Any = None) -> float:
        """The adjusted Rand index between ``predict(X)`` and the known classes `y`."""
        request, found = self._predict(X, coords)
        index = request.datasets[0].index if len(request.datasets) == 1 else None
        known = as_labels(y, "y", found["segments"].rows, index)
        return float(self._run("score", Request([], {"labels": known}), found).summary["ari"])

    @property
    def labels_(self) -> NDArray[np.intp]:
        return _labels(self._fitted, "segments", "segment")

    @property
    def feature_labels_(self) -> NDArray[np.intp]:
        return _labels(self._fitted, "modules", "module")

    @property
    def n_segments_(self) -> int:
        return int(self.summary_["segments"])

    @property
    def n_modules_(self) -> int:
        return int(self.summary_["modules"])

    @property
    def n_iter_(self) -> int:
        return int(self.summary_["iterations"])

    @property
    def means_(self) -> NDArray[np.float64]:
        return self._fitted["means"].matrix("segment", self.n_segments_).copy()

    @property
    def segments_(self) -> pd.DataFrame:
        frame, index = self.table("segments"), self._index()
        return frame if index is None else frame.drop(columns="id", errors="ignore").set_axis(index)

    @property
    def modules_(self) -> pd.DataFrame:
        return self.table("modules").set_index("feature")

    @property
    def markers_(self) -> pd.DataFrame:
        return self.table("markers")

    def plot(self) -> Figure:
        """Draw the map of the segments, with one panel per section."""
        return _plots.segment_maps(self.table("segments"), self.n_segments_)

    def plot_means(self) -> Figure:
        """Draw the block means as a heat map."""
        means = self.means_
        rows, columns = (range(1, size + 1) for size in means.shape)
        return _plots.heat_map(means, rows, columns, ("module", "segment", "block mean"))

    def _annotate_rows(self, data: Any, rows: NDArray[np.intp], key: str) -> None:
        import pandas as pd

        table, name = self._fitted["segments"], f"{key}_segment"
        first = 0 if self.summary_["background"] else 1
        segments = range(first, self.n_segments_ + 1)
        codes = pick(self.labels_ + 1 - first, rows, -1)
        data.obs[name] = pd.Categorical.from_codes(codes, list(map(str, segments)))
        data.uns[f"{name}_colors"] = list(map(_plots.colour_of, segments))
        if "confidence" in table:
            data.obs[f"{key}_confidence"] = pick(table.numbers("confidence"), rows)

    def _annotate_features(self, data: Any, features: NDArray[np.intp], key: str) -> None:
        import pandas as pd

        modules = [str(module + 1) for module in range(self.n_modules_)]
        codes = pick(self.feature_labels_, features, -1)
        data.var[f"{key}_module"] = pd.Categorical.from_codes(codes, modules)
        profiles = self._fitted["profiles"].matrix("segment", self.n_segments_)
        data.varm[f"{key}_profiles"] = pick(profiles, features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.method in (None, "spatial")
        return tags
