"""The signed multi-view methods, and a comparison of all methods."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ._datasets import sample_labels
from ._request import RandomState
from ._views import MultiViewModel, ProjectingModel, view_request

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False, kw_only=True)
class PCA(ProjectingModel):
    """The principal components of one table, or of several side by side.

    This is ``cofactor pca``. Counts are normalized and logged unless `raw` is set. See `Model`,
    `FactorModel` and `MultiViewModel` for the data that it takes and for further parameters.

    Parameters
    ----------
    n_components : int, optional
        The most factors; those that the data does not support are left out.
    balance : bool, default=False
        Scale the views to equal variance.
    view_weights : dict or list, optional
        How much each view counts.
    tol : float, optional
        The largest residual of an eigenvector, over its eigenvalue.
    """

    balance: bool = False
    view_weights: Mapping[str, float] | Iterable[float] | None = None
    tol: float | None = None

    _command: ClassVar[str] = "pca"


@dataclass(eq=False, repr=False, kw_only=True)
class _IterativeModel(MultiViewModel):
    max_iter: int | None = None

    @property
    def n_iter_(self) -> int:
        return int(self.summary_["iterations"])


@dataclass(eq=False, repr=False, kw_only=True)
class MVMDS(_IterativeModel):
    """Multi-view classical scaling: the coordinates that the views' distances have in common.

    This is ``cofactor mvmds``. It places no new samples, so it has ``fit_transform`` but no
    ``transform``. See `Model`, `FactorModel` and `MultiViewModel` for further parameters.

    Parameters
    ----------
    n_components : int, optional
        The most factors.
    max_iter : int, optional
        The most steps for each factor.
    """

    _command: ClassVar[str] = "mvmds"


@dataclass(eq=False, repr=False, kw_only=True)
class GFA(_IterativeModel, ProjectingModel):
    """Group factor analysis: factors that views share or hold alone, with one noise level a view.

    This is ``cofactor gfa``. See `Model`, `FactorModel` and `MultiViewModel` for the data that it
    takes and for further parameters.

    Parameters
    ----------
    n_components : int, optional
        The most factors; those that no view needs are dropped.
    starts : int or "auto", optional
        The number of fits to choose the best from.
    rotation : bool, default=True
        Optimize the factors' basis in each iteration.
    tol, max_iter : optional
        Stop when the bound gains less than this share, or after so many iterations.
    """

    starts: int | Literal["auto"] | None = None
    rotation: bool = True
    tol: float | None = None

    _command: ClassVar[str] = "gfa"

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        options["no_rotation"] = not options.pop("rotation")
        return options


@dataclass(eq=False, repr=False, kw_only=True)
class MOFA(_IterativeModel, ProjectingModel):
    """MOFA+: factors that views share or hold alone, with one noise level a feature.

    This is ``cofactor mofa``. See `Model`, `FactorModel` and `MultiViewModel` for the data that it
    takes and for further parameters.

    Parameters
    ----------
    n_components : int, optional
        The most factors.
    likelihood : {"gaussian", "bernoulli"} or dict, optional
        For all views or by name. By default a view of only 0 and 1 is Bernoulli.
    spike_slab : bool, default=False
        Let single loadings be switched off.
    drop_below : float, optional
        Drop a factor unless it explains this share of some view.
    tol, max_iter : optional
        Stop when the bound gains less than this share, or after so many iterations.
    """

    likelihood: str | Mapping[str, str] | None = None
    spike_slab: bool = False
    drop_below: float | None = None
    tol: float | None = None

    _command: ClassVar[str] = "mofa"


def compare(
    views: Any,
    labels: Any,
    *,
    ranks: Iterable[int] | None = None,
    methods: Iterable[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    random_state: RandomState = 0,
    threads: int | None = None,
    verbose: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit every multi-view method at several ranks, and score each against known labels.

    This is ``cofactor compare``, and gives a row per method and rank. `views` are as for
    `MultiViewModel`, and `labels` as for `Model.agreement`. `methods` are some of "pca", "mvmds",
    "gfa", "mofa", "nmf" and "ism". `output` is a folder for the whole result, and `options` are
    the program's others, such as ``purity_starts=0``.
    """
    request = view_request(views, layer=options.pop("layer", None))
    known = sample_labels(labels, request.datasets)
    request.options |= {"labels": known, "ranks": ranks, "methods": methods, "output": output}
    request.options |= options
    return request.run("compare", None, random_state, threads, verbose)["comparison"].frame()
