"""Bad input raises the usual exception, with the core's message in Python's spelling."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from cofactor import ILSM, ISM, NMF, NTF, SpatialCoclustering
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from sklearn.exceptions import NotFittedError

X = np.arange(1.0, 37).reshape(9, 4)
GRID = np.indices((3, 3)).reshape(2, -1).T


def damaged(part, position, value):
    matrix = sparse.csr_array(X)
    assert matrix.has_canonical_format
    getattr(matrix, part)[position] = value
    return matrix


def cluster(*parameters, data=X, coords=GRID, mask=None, sections=None, **options):
    SpatialCoclustering(*parameters, **options).fit(
        data, coords=coords, mask=mask, sections=sections
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: NMF(0).fit(X), ValueError, "^n_components needs a whole number of at least 1"),
        (lambda: NMF(2.5).fit(X), ValueError, "not '2.5'"),
        (lambda: NMF([2, 3]).fit(X), ValueError, "n_components takes a single value"),
        (lambda: NMF(object()).fit(X), TypeError, "n_components cannot be of type object"),
        (lambda: NMF(2, rank=3).fit(X), ValueError, "only one"),
        (lambda: NMF(2, max_iter=-1).fit(X), ValueError, "^max_iter needs"),
        (lambda: NMF(2, threads=0).fit(X), ValueError, "threads"),
        (lambda: NMF(2, random_state=-1).fit(X), ValueError, "random_state"),
        (lambda: NMF(2, options={"l3": 1}).fit(X), ValueError, "no option 'l3'"),
        (lambda: NMF(2, options={"transpose": True}).fit(X), ValueError, "only to files"),
        (lambda: NMF(2).fit(-X), ValueError, "Negative values.*row 1.* clip_negative"),
        (lambda: NMF(2).fit(X * np.inf), ValueError, "infinite"),
        (lambda: NMF(2).fit(X * 1j), ValueError, "Complex"),
        (lambda: NMF(2).fit(None), TypeError, "NoneType"),
        (lambda: NMF(2).fit("absent.csv"), FileNotFoundError, "absent.csv"),
        (lambda: NMF(2).fit(pd.DataFrame(X).assign(group="a")), ValueError, "'group' holds no"),
        (lambda: NMF(2).fit(pd.DataFrame(X, columns=list("abc\0"))), ValueError, "zero byte"),
        (lambda: NMF(2).fit(damaged("indices", 3, 4)), ValueError, "out of range"),
        (lambda: NMF(2).fit(damaged("indptr", 1, 10**9)), ValueError, "row starts"),
        (lambda: NMF(2).fit(damaged("indptr", -1, 10**9)), ValueError, "declared size"),
        (lambda: NMF(2).fit(X).transform(X[:, :3]), ValueError, "has 3 features"),
        (lambda: NMF(2).transform(X), NotFittedError, "not fitted"),
        (lambda: NTF(2).fit(X), ValueError, "ntf takes 3 to 32"),
        (lambda: NTF(1).fit(np.ones((1,) * 40)), ValueError, "32 axes"),
        (lambda: NTF(1).fit(X.reshape(3, 3, 4)).transform(X.reshape(3, 4, 3)), ValueError, "ax"),
        (lambda: ISM(2).fit([X, X[1:]]), ValueError, "9 rows and view2 has 8"),
        (lambda: ISM(2).fit({}), ValueError, "no views"),
        (lambda: ISM(2, views=[1, 2]).fit(X), ValueError, "widths"),
        (
            lambda: ILSM(2, subsets=[["a", "c"]]).fit({"a": X / 7, "b": X / 9}),
            ValueError,
            "subsets.*'c'",
        ),
        (lambda: cluster(2, 2, coords=None), ValueError, "no coordinates.* coords$"),
        (lambda: cluster(2, 2, coords=GRID[1:]), ValueError, r"9 rows.*\(8, 2\)"),
        (lambda: cluster(2, 2, coords=X), ValueError, "2 or 3 columns, not 4"),
        (lambda: cluster(2, 2, coords=GRID * np.nan), ValueError, "row 1 has a missing"),
        (lambda: cluster(2, 2, mask=[True]), ValueError, "mask has the shape"),
        (lambda: cluster(2, 2, sections=[None] * 9), ValueError, "row 1 has no section"),
        (lambda: cluster(20, 2), ValueError, "only 9 pixels"),
        (lambda: cluster(2, 2, method="trifaze"), ValueError, "^method is one of .*'trifase'"),
        (lambda: cluster(2, 2, steps="C,C"), ValueError, "steps applies only to method='trifase'"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    arrays.arrays(
        st.sampled_from(["f4", "f8", ">f8", "i2", "?", "c8", "U1"]),
        arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=6),
    ),
    st.sampled_from([1, 2, 7, "auto"]),
)
def test_any_array_gives_a_fit_or_an_exception(values, count):
    rows = len(np.atleast_1d(values))
    for model in NMF(count), NTF(count), ISM(count), ILSM(count):
        with contextlib.suppress(ValueError, TypeError):
            assert len(model.fit_transform(values)) == len(model.transform(values)) == rows
    with contextlib.suppress(ValueError, TypeError):
        assert len(SpatialCoclustering(count).fit_predict(values, coords=GRID[:rows])) == rows
