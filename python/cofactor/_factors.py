"""What the estimators with scores and loadings share."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from . import _plots
from ._datasets import per_row
from ._model import Model, pick
from ._request import Request
from ._result import Result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def scores_of(result: Result, dtype: type[np.floating[Any]] = np.float64) -> NDArray[Any]:
    return np.array(result["scores"].matrix("factor", result.summary["rank"]), dtype)


def precision_of(request: Request) -> type[np.floating[Any]]:
    """As in scikit-learn, float32 data gives float32 results."""
    types = {dataset.matrix.dtype.type for dataset in request.datasets}
    return np.float32 if types == {np.float32} else np.float64


@dataclass(eq=False, repr=False)
class FactorModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Model):  # type: ignore[misc]
    """The parameters and methods of the estimators that give scores and loadings.

    Parameters
    ----------
    n_components : int or "auto", optional
        The number of factors. By default it is chosen from the data.
    rank : int or "auto", optional
        The program's word for `n_components`. Give one of the two.

    Attributes
    ----------
    scores_ : DataFrame of shape (n_samples, n_components_)
        Indexed as the input was.
    loadings_ : DataFrame of shape (n_features, n_components_)
        Indexed by feature, or by view and feature.
    components_ : ndarray of shape (n_components_, n_features)
        The loadings, as scikit-learn lays them out.
    relative_error_ : float
        ``|X - fit| / |X|`` over the observed entries of the preprocessed data.
    """

    n_components: int | Literal["auto"] | None = None
    _: KW_ONLY
    rank: int | Literal["auto"] | None = None

    _row_table: ClassVar[str] = "scores"
    _words: ClassVar[dict[str, str]] = {**Model._words, "rank": "n_components"}
    _own: ClassVar[frozenset[str]] = Model._own | {"rank"}
    _precision = np.float64

    def _options(self) -> dict[str, Any]:
        if self.rank is None:
            return super()._options()
        if self.n_components not in (None, self.rank):
            raise ValueError("n_components and rank are one thing; give only one of them")
        return super()._options() | {"rank": self.rank}

    def _fit(self, request: Request) -> None:
        super()._fit(request)
        self._precision = precision_of(request)  # type: ignore[assignment]

    @property
    def n_components_(self) -> int:
        return int(self.summary_["rank"])

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    @property
    def relative_error_(self) -> float:
        return float(self.summary_["relative_error"])

    @property
    def components_(self) -> NDArray[Any]:
        loadings = self._fitted["loadings"].matrix("factor", self.n_components_)
        return np.array(loadings.T, self._precision)

    def _frame(self, values: NDArray[Any], index: pd.Index | None) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(values, index, [f"factor{j + 1}" for j in range(values.shape[1])])

    @property
    def scores_(self) -> pd.DataFrame:
        return self._frame(scores_of(self._fitted), self._index())

    @property
    def loadings_(self) -> pd.DataFrame:
        table = self.table("loadings")
        return table.set_index([key for key in ("view", "feature", "sign") if key in table])

    def plot(self, labels: Any = None, factors: tuple[int, int] = (1, 2)) -> Figure:
        """Draw the scores of two factors, counted from 1, in the colours of known `labels`."""
        scores = self.scores_
        if labels is not None:
            labels = per_row(labels, "labels", len(scores), self._index(), gaps=True)
        chosen = [f"factor{min(factor, self.n_components_)}" for factor in factors]
        return _plots.scatter(scores[chosen[0]], scores[chosen[1]], labels)

    def plot_loadings(self, top: int = 10) -> Figure:
        """Draw the `top` strongest features of each factor."""
        return _plots.strongest_loadings(self.loadings_, top)

    def plot_maps(self) -> Figure:
        """Draw each factor's scores as an image. The data must have had coordinates."""
        if "coordinates" not in self._fitted.names:
            raise ValueError("the data had no coordinates")
        return _plots.score_maps(self.table("coordinates"), self.scores_)

    def _annotate_rows(self, data: Any, rows: NDArray[np.intp], key: str) -> None:
        data.obsm[f"X_{key}"] = pick(scores_of(self._fitted, self._precision), rows)

    def _annotate_features(self, data: Any, features: NDArray[np.intp], key: str) -> None:
        data.varm[f"{key}_loadings"] = pick(self.components_.T, features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
