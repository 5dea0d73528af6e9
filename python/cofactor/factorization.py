"""Non-negative factorization of tables and tensors."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from ._datasets import Dataset, as_floats, as_input, is_path, sample_labels
from ._factors import FactorModel, precision_of, scores_of
from ._request import Request

if TYPE_CHECKING:
    import pandas as pd

_LOSSES = {"frobenius": None, 2: None, "kullback-leibler": "kl", 1: "kl"}
_INITS = (None, "nndsvd", "nndsvda", "nndsvdar", "random", "custom")


@dataclass(eq=False, repr=False, kw_only=True)
class _NonNegativeModel(FactorModel):
    starts: int | None = None
    consensus: bool = False
    l1: float | None = None
    l2: float | None = None
    max_iter: int | None = None
    tol: float | None = None
    clip_negative: bool = False

    def fit_transform(self, X: Any, y: object = None, **parameters: Any) -> NDArray[Any]:
        """Fit, and give the scores."""
        return scores_of(self.fit(X, **parameters)._fitted, self._precision)

    @property
    def n_iter_(self) -> int:
        return int(self.summary_["iterations"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = not self.clip_negative
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class NMF(_NonNegativeModel):
    """Non-negative matrix factorization: X is near ``scores @ components_``. NaN is missing.

    This is ``cofactor nmf``, and takes the place of ``sklearn.decomposition.NMF``. See `Model` and
    `FactorModel` for the parameters and attributes that it shares with the other estimators.

    Parameters
    ----------
    n_components : int or "auto", optional
        The number of factors. By default, cross-validation chooses it.
    loss : {"squared", "kl"}, optional
        "kl" (Kullback-Leibler) suits raw counts.
    starts : int, optional
        Fit this often, keep the best, and score each factor's stability.
    consensus : bool, default=False
        Keep the median of the starts in place of the best.
    l1, l2 : float, optional
        Penalties on the sum of all factors' values, and on half the sum of their squares.
    max_iter : int, optional
        The most passes over the data.
    tol : float, optional
        Stop when an iteration lowers the loss by less than this share.
    clip_negative : bool, default=False
        Take negative values as zero, which are otherwise refused.
    normalize, transformation, scale : str, optional
        The program's ``--normalize``, ``--transform`` and ``--scale``; none by default.
    slices : int or "auto", optional
        Fit this many slices of the data apart, merge them, and refine the result exactly.
    slice_by : {"observations", "features"}, optional
        The side to cut; by default the longer one.
    refine : int, optional
        The most exact iterations after the merge.
    memory : str or int, optional
        Leave a .npy or h5ad file on disk, and use at most this much memory, such as "2G".
    layer : str, optional
        Of an AnnData object or file: "raw", or a layer in place of X.
    beta_loss, alpha_W, alpha_H, l1_ratio
        As in scikit-learn, for the Frobenius and the Kullback-Leibler loss.
    init, solver, shuffle
        Accepted for scikit-learn's sake. There is one solver, and it starts from singular
        vectors unless ``fit`` is given `W` or `H`.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((100, 20))
    >>> cofactor.NMF(n_components=3).fit_transform(X).shape
    (100, 3)
    """

    loss: str | None = None
    normalize: str | None = None
    transformation: str | None = None
    scale: str | None = None
    slices: int | Literal["auto"] | None = None
    slice_by: str | None = None
    refine: int | None = None
    memory: str | int | None = None
    layer: str | None = None
    beta_loss: str | float = "frobenius"
    alpha_W: float = 0.0
    alpha_H: float | str = "same"
    l1_ratio: float = 0.0
    init: str | None = None
    solver: str = "cd"
    shuffle: bool = False

    _command: ClassVar[str] = "nmf"
    _own: ClassVar[frozenset[str]] = FactorModel._own | set(
        ["beta_loss", "alpha_W", "alpha_H", "l1_ratio", "init", "solver", "shuffle"]
    )

    def _request(self, X: Any, coords: Any = None) -> Request:
        options = {"layer": self.layer, "coords": coords} if is_path(X) else {}
        return Request([as_input(X, "data", self.layer, coords)], options)

    def _scikit_learn_options(self, request: Request) -> dict[str, Any]:
        if self.init not in _INITS:
            raise ValueError(f"init is one of {_INITS}, not {self.init!r}")
        if self.beta_loss not in _LOSSES:
            raise ValueError(f"beta_loss is one of {list(_LOSSES)}, not {self.beta_loss!r}")
        options: dict[str, Any] = {"loss": self.loss or _LOSSES[self.beta_loss]}
        alphas = self.alpha_W, self.alpha_W if self.alpha_H == "same" else float(self.alpha_H)
        if not any(alphas):
            return options
        if not request.datasets:
            raise ValueError("alpha_W and alpha_H need the data in memory; use l1 and l2")
        sizes = request.datasets[0].matrix.shape[::-1]
        for factor, alpha, size in zip(("scores", "loadings"), alphas, sizes, strict=True):
            options[f"l1_{factor}"] = (self.l1 or 0) + size * alpha * self.l1_ratio
            options[f"l2_{factor}"] = (self.l2 or 0) + size * alpha * (1 - self.l1_ratio)
        return options

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        W: Any = None,
        H: Any = None,
        coords: Any = None,
        labels: Any = None,
    ) -> Self:
        """Fit an array, sparse matrix, DataFrame, AnnData object or file.

        `W` and `H` are scores and components to start from, `coords` is for `plot_maps`, and known
        `labels` colour the figures that `save` writes. An AnnData object gets ``obsm["X_nmf"]``
        and ``varm["nmf_loadings"]``; see `key_added`.
        """
        request = self._request(X, coords)
        request.options |= self._scikit_learn_options(request)
        request.options["labels"] = sample_labels(labels, request.datasets)
        if W is not None:
            request.options["start_scores"] = as_input(W, "W")
        if H is not None:
            request.options["start_loadings"] = as_input(np.transpose(H), "H")
        self._fit(request)
        self._annotate_input(X)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """The scores of new rows. Named features are matched by name."""
        [features] = self._features().values()
        request = self._request(X)
        for dataset in request.datasets:
            self._name_features(dataset, features)
        return scores_of(self._project(request), precision_of(request))

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """The data that these scores stand for, as it is after preprocessing."""
        return np.asarray(as_floats(X) @ self.components_)

    @property
    def loadings_(self) -> pd.DataFrame:
        return super().loadings_.droplevel("view")

    @property
    def reconstruction_err_(self) -> float:
        """``|X - fit|``, or the square root of twice the divergence, as in scikit-learn."""
        summary = self.summary_
        is_kl = "divergence" in summary
        return math.sqrt(2 * summary["divergence"]) if is_kl else float(summary["absolute_error"])


def _tensor_request(X: Any) -> Request:
    if is_path(X):
        return Request([os.fsdecode(X)])
    is_ready = type(X) is np.ndarray and X.dtype in (np.float32, np.float64) and X.size > 0
    tensor = X if is_ready and X.ndim > 0 else as_floats(X, allow_nd=True)
    if not isinstance(tensor, np.ndarray):
        raise TypeError("NTF needs a dense array")
    matrix = np.require(tensor, requirements=["C", "A"]).reshape(len(tensor), -1)
    return Request([Dataset("data", matrix)], shape=list(tensor.shape))


@dataclass(eq=False, repr=False, kw_only=True)
class NTF(_NonNegativeModel):
    """Non-negative tensor factorization (CP, or PARAFAC). NaN is missing.

    This is ``cofactor ntf``. The first of three or more axes counts the observations. The
    parameters are `n_components`, `starts`, `consensus`, `l1`, `l2`, `max_iter`, `tol` and
    `clip_negative` of `NMF`, and those of `Model`.

    Attributes
    ----------
    factors_ : list of ndarray
        One matrix per axis, with a column per factor. The first holds the scores.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((10, 8, 6))
    >>> [factor.shape for factor in cofactor.NTF(n_components=2).fit(X).factors_]
    [(10, 2), (8, 2), (6, 2)]
    """

    _command: ClassVar[str] = "ntf"

    def fit(self, X: Any, y: object = None, *, labels: Any = None) -> Self:
        """Fit an array or a .npy file. Known `labels` colour the figures that `save` writes."""
        request = _tensor_request(X)
        request.options["labels"] = sample_labels(labels, request.datasets)
        self._fit(request)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """The scores of new observations, whose other axes are as long as the fit's."""
        fit, request = self._fitted, _tensor_request(X)
        return scores_of(self._run("project", request, fit), precision_of(request))

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """The tensor that these scores stand for."""
        *factors, last = [as_floats(X), *self.factors_[1:]]
        product = factors[0]
        for factor in factors[1:]:
            product = product[..., np.newaxis, :] * factor
        return np.asarray(product @ last.T)

    @property
    def factors_(self) -> list[NDArray[Any]]:
        ends = np.cumsum(self.summary_["shape"][1:-1])
        return [scores_of(self._fitted, self._precision), *np.split(self.components_.T, ends)]

    @property
    def n_features_in_(self) -> int:
        return int(self.summary_["shape"][1])

    def _features(self) -> dict[str, list[str]]:
        return {}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.input_tags.sparse = False
        tags.input_tags.three_d_array = True
        return tags
