import doctest
import pickle

import cofactor
import numpy as np
import pandas as pd
import pytest
from cofactor import GFA, ILSM, ISM, MOFA, MVMDS, NMF, NTF, PCA, SpatialCoclustering
from sklearn import decomposition
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

pytestmark = pytest.mark.filterwarnings("ignore::cofactor.CofactorWarning")


class OnALine(SpatialCoclustering):
    """The checks give no coordinates, and take the rows as independent."""

    def _request(self, X, coords, *others):
        rows = cofactor._datasets.as_input(X, "data").matrix.shape[0]
        return super()._request(X, np.c_[np.arange(rows), np.zeros(rows)], *others)


@parametrize_with_checks(
    [NMF(), ISM(), ILSM(2), PCA(), MVMDS(), GFA(2, starts=1), MOFA(2), OnALine(3, 1, smoothing=0)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", ["coclustering", "factorization", "multiview"])
def test_docstring_examples(module):
    outcome = doctest.testmod(
        getattr(cofactor, module), extraglobs={"np": np, "cofactor": cofactor}
    )
    assert outcome.attempted > 0 and outcome.failed == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"init": "nndsvda"},
        {"init": "random", "alpha_W": 0.01, "l1_ratio": 0.5},
        {"alpha_W": 0.02, "alpha_H": 0.001},
        {"beta_loss": "kullback-leibler", "solver": "mu"},
    ],
)
def test_nmf_replaces_that_of_scikit_learn(table, settings):
    X = table.to_numpy()
    settings |= {"n_components": 3, "random_state": 0, "max_iter": 5000, "tol": 1e-7}
    ours, theirs = NMF(**settings), decomposition.NMF(**settings)
    fitted = ours.inverse_transform(ours.fit_transform(X))
    assert fitted == pytest.approx(theirs.inverse_transform(theirs.fit_transform(X)), abs=0.05)
    assert ours.reconstruction_err_ == pytest.approx(theirs.reconstruction_err_, rel=0.02)
    assert ours.components_.shape == theirs.components_.shape
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


def test_nmf_starts_from_given_factors(table):
    first = NMF(3)
    W = first.fit_transform(table)
    again = NMF(3, init="custom").fit(table, W=W, H=first.components_)
    assert again.n_iter_ < first.n_iter_
    assert again.relative_error_ == pytest.approx(first.relative_error_, rel=1e-3)


@pytest.mark.parametrize("model", [NMF(), ISM(views=[20, 8]), ILSM(views={"a": 20, "b": 8})])
def test_grid_search_over_a_pipeline(views, model):
    X, y = np.hstack(list(views.values())), np.arange(60) % 3
    pipeline = make_pipeline(model, LogisticRegression())
    name = f"{pipeline.steps[0][0]}__n_components"
    search = GridSearchCV(pipeline, {name: [1, 3]}, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {name: 3}
    assert search.best_score_ > 0.95


def test_coclustering_in_a_search_and_a_pipeline(tissue):
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(SpatialCoclustering(modules=8), {"segments": [2, 7]}, cv=folds)
    assert search.fit(tissue.data, tissue.segments).best_params_ == {"segments": 7}
    pipeline = make_pipeline(StandardScaler(), SpatialCoclustering(7, 8))
    coords = {"spatialcoclustering__coords": tissue.data[["x", "y"]]}
    assert set(pipeline.fit_predict(tissue.data.iloc[:, 2:], **coords)) == set(range(7))


def test_ntf_pickles_and_works_in_a_pipeline():
    rng = np.random.default_rng(0)
    scores = np.eye(2)[np.arange(20) % 2] + 0.1
    X = np.einsum("ir,jr,kr,lr->ijkl", scores, *rng.random((3, 5, 2)))
    pipeline = make_pipeline(clone(NTF(2)), LogisticRegression()).fit(X, np.arange(20) % 2)
    model = pickle.loads(pickle.dumps(pipeline))[0]
    assert pipeline.score(X, np.arange(20) % 2) == 1
    assert model.inverse_transform(model.transform(X)) == pytest.approx(X, abs=1e-3)
    assert np.einsum("ir,jr,kr,lr->ijkl", *model.factors_) == pytest.approx(X, abs=1e-3)


def test_pandas_output(table):
    scores = NMF(3).set_output(transform="pandas").fit_transform(table)
    assert isinstance(scores, pd.DataFrame) and scores.index.equals(table.index)


def test_random_state_may_be_a_generator(table):
    def seed(random_state):
        return NMF(2, random_state=random_state).fit(table).summary_["options"]["seed"]

    assert seed(np.random.RandomState(1)) == seed(np.random.RandomState(1)) != seed(0)
    assert seed(np.random.default_rng(1)) == seed(np.random.default_rng(1))
    assert seed(None) != seed(None)
