"""Co-clustering and factorization of spatial and multi-view omics data.

The estimators follow scikit-learn's conventions, and give the results of the ``cofactor`` program.
Rows are observations, columns are features, and NaN is a missing value.
"""

from ._extension import core as _core
from ._factors import FactorModel
from ._model import Model, load
from ._reporting import CofactorWarning
from ._views import MultiViewModel
from .coclustering import SpatialCoclustering
from .comparators import GFA, MOFA, MVMDS, PCA, compare
from .factorization import NMF, NTF
from .images import Simulation, read_imzml, simulate
from .multiview import ILSM, ISM

__version__ = _core.version
__all__ = [
    "GFA",
    "ILSM",
    "ISM",
    "MOFA",
    "MVMDS",
    "NMF",
    "NTF",
    "PCA",
    "CofactorWarning",
    "FactorModel",
    "Model",
    "MultiViewModel",
    "Simulation",
    "SpatialCoclustering",
    "compare",
    "load",
    "read_imzml",
    "simulate",
]
