"""What every estimator shares: parameters as options, the result, and new data's names."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from ._datasets import Dataset, as_labels, as_texts, find_rows, is_a, is_mapping
from ._extension import core
from ._reporting import Reporter
from ._request import RandomState, Request
from ._result import Result, Table

if TYPE_CHECKING:
    import pandas as pd

_KINDS: dict[str, type[Model]] = {}


def _are_made_up(features: list[str]) -> bool:
    """Whether the core named these features because the data did not."""
    return features[0] == "feature1" and features[-1] == f"feature{len(features)}"


def views_of(data: Any) -> dict[str, Any]:
    """The AnnData objects in a MuData object or a dict, by their names."""
    parts = data.mod if is_a(data, "mudata", "MuData") else data
    items = parts.items() if is_mapping(parts) else []
    return {str(name): part for name, part in items if is_a(part, "anndata", "AnnData")}


def pick(values: NDArray[Any], places: NDArray[np.intp], absent: float = np.nan) -> NDArray[Any]:
    """A copy of these rows, with `absent` where the place is -1."""
    picked = values[places]
    picked[places < 0] = absent
    return picked


def row_index(table: Table, indexes: list[pd.Index]) -> pd.Index | None:
    """The labels of a result's rows, of the type that the inputs' labels had."""
    rows = table.rows
    if indexes and len(indexes[0]) == rows and all(map(indexes[0].equals, indexes[1:])):
        return indexes[0]
    if (table_ids := table.texts("id")) is None:
        return None
    import pandas as pd

    ids = pd.Index(table_ids, name=indexes[0].name if indexes else "id")
    if all(index.inferred_type == "string" for index in indexes):
        return ids
    known = indexes[0].append(indexes[1:]).unique()
    places = pd.Index(as_texts(known)).get_indexer_for(ids)
    return known[places] if len(places) == rows and places.min() >= 0 else ids


@dataclass(eq=False, repr=False, kw_only=True)
class Model(BaseEstimator):  # type: ignore[misc]
    """The parameters and methods that all of cofactor's estimators have.

    A parameter that is None leaves the choice to the core, as when the program is not given that
    option.

    Parameters
    ----------
    random_state : int, RandomState, Generator or None, default=0
        The program's ``--seed``. None draws one from NumPy's global generator.
    threads : int, optional
        By default, every CPU that the process may use. The result does not depend on it.
    verbose : bool, optional
        By default, long fits show progress in a terminal or a notebook. True also tells how the
        data was read and what was chosen; False shows only warnings.
    key_added : str or bool, default=True
        The key under which ``fit`` writes its results into AnnData and MuData objects. True is
        the command's name, and False writes nothing.
    options : dict, optional
        Any other option of the program, such as ``{"min_mz": 600}``.

    Attributes
    ----------
    summary_ : dict
        The content of ``summary.json``.
    """

    random_state: RandomState = 0
    threads: int | None = None
    verbose: int | None = None
    key_added: str | bool = True
    options: Mapping[str, Any] | None = None

    _command: ClassVar[str]
    _row_table: ClassVar[str]
    # Python's name for each option that it calls otherwise.
    _words: ClassVar[dict[str, str]] = {
        "max_iterations": "max_iter",
        "tolerance": "tol",
        "transform": "transformation",  # transform is a method
    }
    # The parameters that are no options of the command.
    _own: ClassVar[frozenset[str]] = frozenset(
        ["random_state", "threads", "verbose", "key_added", "options", "layer"]
    )
    _passed: ClassVar[dict[str, str]]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "_command" in vars(cls):
            _KINDS[cls._command] = cls
        options = {word: option for option, word in cls._words.items()}
        cls._passed = {
            name: options.get(name, name)
            for base in cls.__mro__
            if base.__module__.startswith("cofactor.")
            for name in base.__annotations__
            if not name.startswith("_") and name not in cls._own
        }

    def _options(self) -> dict[str, Any]:
        return {option: getattr(self, name) for name, option in self._passed.items()}

    def _run(self, command: str, request: Request, fit: Result | None = None) -> Result:
        seed = self.random_state if fit is None else 0
        try:
            return request.run(command, fit, seed, self.threads, self.verbose, self._words)
        except ValueError as error:
            # Code that was written for scikit-learn looks for these words.
            if "negative" in str(error) and "clip_negative" in str(error):
                error.args = (f"Negative values in data passed to {type(self).__name__}: {error}",)
            elif any(dataset.matrix.shape[0] == 1 for dataset in request.datasets):
                error.args = (f"{error} (n_samples = 1)",)
            raise

    def _fit(self, request: Request) -> None:
        request.options = {**self._options(), **request.options, **(self.options or {})}
        self._result = self._run(self._command, request)
        self._indexes = [item.index for item in request.datasets if item.index is not None]

    def _project(self, request: Request) -> Result:
        """`options` that say how files are read apply to new files too."""
        if len(request.datasets) < len(request.inputs):
            given = self.options or {}
            reading = ["transpose", "header", "decimal", "encoding", "id_column", "drop", "view"]
            request.options |= {name: given[name] for name in reading if name in given}
        return self._run("project", request, self._fitted)

    def __sklearn_is_fitted__(self) -> bool:
        return "_result" in vars(self)

    @property
    def _fitted(self) -> Result:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._result

    def _features(self) -> dict[str, list[str]]:
        """The fit's features, by view."""
        names, first, features = self._fitted["preprocessing"].texts("feature") or [], 0, {}
        for view in self._fitted.summary["views"]:
            features[view["name"]] = names[first : first + view["features"]]
            first += view["features"]
        return features

    def _name_features(self, dataset: Dataset, fitted: list[str]) -> None:
        """The core matches features by name. Where one side has no names, their order counts."""
        given = dataset.features
        if given is not None and (not _are_made_up(fitted) or given[0] in fitted):
            return
        if dataset.matrix.shape[1] != len(fitted):
            raise ValueError(
                f"{'X' if dataset.name == 'data' else dataset.name} has {dataset.matrix.shape[1]} "
                f"features, but {type(self).__name__} is expecting {len(fitted)} features as input"
            )
        dataset.features = fitted

    def _index(self) -> pd.Index | None:
        return row_index(self._fitted[self._row_table], self._indexes)

    @property
    def summary_(self) -> dict[str, Any]:
        return self._fitted.summary

    @property
    def n_features_in_(self) -> int:
        return sum(view["features"] for view in self.summary_["views"])

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        views = self._features().values()
        if all(map(_are_made_up, views)):
            raise AttributeError("the data had no feature names")
        return np.array([name for names in views for name in names], object)

    def table(self, name: str) -> pd.DataFrame:
        """Any table of the result folder, such as "markers" or "convergence", as in its file."""
        return self._fitted[name.removesuffix(".csv")].frame()

    def save(self, folder: str | os.PathLike[str], force: bool = False) -> None:
        """Write the program's result folder, with its figures. `force` replaces an earlier one."""
        with Reporter(self.verbose) as reporter:
            core.save_folder(self._fitted.fields, os.fsencode(folder), force, reporter)

    def agreement(self, labels: Any) -> dict[str, Any]:
        """Compare the fit with known classes, as ``cofactor score`` does.

        `labels` is a file, a Series, which is joined on its index, or one value per row. Rows
        without a label are skipped. The answer has the adjusted Rand index as "ari", and more.
        """
        known = as_labels(labels, "labels", self._fitted[self._row_table].rows, self._index())
        return self._run("score", Request([], {"labels": known}), self._fitted).summary

    def annotate(self, data: Any, key: str | None = None) -> Self:
        """Write the results into an AnnData or MuData object, matching rows and features by name.

        ``fit`` does this by itself. Call it for a result that was loaded, or for another object.
        """
        if not (is_a(data, "anndata", "AnnData") or is_a(data, "mudata", "MuData")):
            raise TypeError(f"an AnnData or MuData object is needed, not {type(data).__name__}")
        key = key or self._key()
        self._annotate_rows(data, self._find_rows(data.obs_names), key)
        for view, part in (views_of(data) or {next(iter(self._features())): data}).items():
            self._annotate_view(part, view, key)
        if views_of(data):
            self._annotate_features(data, self._features_of_modalities(data), key)
        return self

    def _key(self) -> str:
        return self.key_added if isinstance(self.key_added, str) else self._command

    def _annotate_input(self, data: Any) -> None:
        if not self.key_added:
            return
        if is_a(data, "anndata", "AnnData") or is_a(data, "mudata", "MuData"):
            self.annotate(data)

    def _find_rows(self, names: pd.Index) -> NDArray[np.intp]:
        index, rows = self._index(), self._fitted[self._row_table].rows
        places = np.full(len(names), -1) if index is None else find_rows(names, index)
        if places.max() >= 0:
            return places
        if len(names) != rows or (index is not None and index.dtype.kind == "O"):
            raise ValueError(f"none of these {len(names)} rows is named as one of the fit's {rows}")
        return np.arange(rows)

    def _annotate_view(self, data: Any, view: str, key: str) -> None:
        if view in self._features():
            self._annotate_features(data, self._find_features(data.var_names, view), key)

    def _features_of_modalities(self, data: Any) -> NDArray[np.intp]:
        """The place among the fit's features of each row of a MuData object's own `var`."""
        places = np.full(len(data.var), -1)
        for view, part in data.mod.items():
            positions = np.ravel(data.varmap[view]).astype(np.intp)  # from 1; 0 is absent
            own = self._find_features(part.var_names, view)
            if len(own) == np.count_nonzero(positions):
                places[positions > 0] = own[positions[positions > 0] - 1]
        return places

    def _find_features(self, names: pd.Index, view: str) -> NDArray[np.intp]:
        import pandas as pd

        first = 0
        for name, features in self._features().items():
            if name == view:
                if len(features) == len(names) and (_are_made_up(features) or not names.is_unique):
                    return first + np.arange(len(names))
                places = find_rows(names, pd.Index(features))
                return np.where(places < 0, -1, places + first)
            first += len(features)
        return np.full(len(names), -1)

    def _annotate_rows(self, data: Any, rows: NDArray[np.intp], key: str) -> None:
        raise NotImplementedError

    def _annotate_features(self, data: Any, features: NDArray[np.intp], key: str) -> None:
        raise NotImplementedError


def load(folder: str | os.PathLike[str]) -> Any:
    """Read a result folder of the program, of R or of ``save`` as a fitted estimator."""
    with Reporter() as reporter:
        result = Result(core.open_folder(os.fsencode(folder), reporter))
    kind, used = result.summary["kind"], result.summary.get("options", {})
    if kind not in _KINDS:
        raise ValueError(
            f"{folder} was made by 'cofactor {kind}', which leaves no model; its tables are CSV"
        )
    # A sliced fit records both of these limits, and takes only one.
    used = used | {"refine" if used.get("refine", "auto") == "auto" else "max_iterations": None}
    model = _KINDS[kind](random_state=used.get("seed", 0))
    for name, option in model._passed.items():
        if isinstance(used.get(option), int | float | str) and used[option] != "default":
            setattr(model, name, used[option])
    model._result, model._indexes = result, []
    return model
