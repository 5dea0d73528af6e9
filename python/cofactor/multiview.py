"""Integration of several tables about the same samples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ._views import ProjectingModel

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False, kw_only=True)
class ISM(ProjectingModel):
    """The integrated sources model: non-negative factors that several views share.

    This is ``cofactor ism``. See `Model`, `FactorModel` and `MultiViewModel` for the data that it
    takes, and for the parameters and attributes that it shares with the other estimators.

    Parameters
    ----------
    n_components : int or "auto", optional
        The number of factors. By default, cross-validation chooses it.
    embedding : int, optional
        The number of factors of the first embedding; by default `n_components`.
    sparsity : float, optional
        From 0 to 1: how hard small loadings are cut.
    stop : {"error", "published"}, optional
        Straighten while the error falls, or until the published rule holds.
    max_rounds : int, optional
        The most rounds of straightening.
    balance : bool, default=True
        Scale the views to equal variance.
    view_weights : dict or list, optional
        How much each view counts after that.
    impute : bool, default=False
        Fill in what is missing; see `imputed_`.

    Attributes
    ----------
    view_loadings_ : DataFrame of shape (n_views, n_components_)
        How strongly each view takes part in each factor.
    imputed_ : dict of DataFrame
        With `impute`, each view that lacked anything, for all samples and in its own units.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> views = {"rna": rng.random((50, 30)), "protein": rng.random((50, 8))}
    >>> cofactor.ISM(n_components=3).fit(views).variance_explained_.shape
    (2, 3)
    """

    embedding: int | Literal["auto"] | None = None
    sparsity: float | None = None
    stop: str | None = None
    max_rounds: int | None = None
    balance: bool = True
    view_weights: Mapping[str, float] | Iterable[float] | None = None
    impute: bool = False

    _command: ClassVar[str] = "ism"

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        options["no_balance"] = not options.pop("balance")
        return options

    @property
    def view_loadings_(self) -> pd.DataFrame:
        table = self.table("view-loadings")
        return table.set_index([key for key in ("view", "sign") if key in table])

    @property
    def imputed_(self) -> dict[str, pd.DataFrame]:
        index, frames = self.scores_.index, {}
        for name in self._fitted.names:
            if name.startswith("imputed-"):
                frames[name.removeprefix("imputed-")] = self.table(name).iloc[:, 1:].set_axis(index)
        return frames


@dataclass(eq=False, repr=False, kw_only=True)
class ILSM(ISM):
    """ISM for studies in which many samples lack whole views. This is ``cofactor ilsm``.

    It takes the parameters of `ISM`, and this one.

    Parameters
    ----------
    subsets : list of lists of str, optional
        The views to integrate together first. By default they follow from what is missing.
    """

    subsets: Sequence[Sequence[str]] | None = None

    _command: ClassVar[str] = "ilsm"
    _words: ClassVar[dict[str, str]] = {**ISM._words, "subset": "subsets"}

    def _options(self) -> dict[str, Any]:
        lists = [
            names if isinstance(names, str) else ",".join(names) for names in self.subsets or []
        ]
        return super()._options() | {"subset": lists}
