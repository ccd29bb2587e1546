"""Load a skops file that a stranger may have written.

skops by itself accepts every scikit-learn estimator and numpy function. Here a file may name
only the types below, and whatever compiled code would index unchecked is checked first.
"""

import io
import json
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import skops.io
from scipy.sparse import csr_matrix, issparse
from sklearn.base import ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.tree._tree import Tree  # which has no public name

from eurosent_core.lab.classifiers import NearestPosts, probabilities_of
from eurosent_core.lab.neighbours import Index
from eurosent_core.lab.tree import LEAF, GainRatioTree
from eurosent_core.model.file import check_stored

TRUSTED = frozenset(
    """builtins.dict builtins.list builtins.str builtins.tuple
    numpy.float64 numpy.int32 numpy.int64 numpy.ndarray numpy.random.mtrand.RandomState
    scipy.sparse._csr.csr_matrix scipy.sparse._csr.csr_array
    sklearn.decomposition._pca.PCA sklearn.decomposition._truncated_svd.TruncatedSVD
    sklearn.ensemble._bagging.BaggingClassifier sklearn.ensemble._weight_boosting.AdaBoostClassifier
    sklearn.linear_model._logistic.LogisticRegression
    sklearn.naive_bayes.BernoulliNB sklearn.naive_bayes.MultinomialNB
    sklearn.neural_network._multilayer_perceptron.MLPClassifier
    sklearn.pipeline.Pipeline sklearn.preprocessing._label.LabelBinarizer
    sklearn.svm._classes.LinearSVC sklearn.svm._classes.SVC
    sklearn.tree._classes.DecisionTreeClassifier sklearn.tree._tree.Tree
    eurosent_core.lab.classifiers.NearestPosts eurosent_core.lab.classifiers.PresenceBayes
    eurosent_core.lab.classifiers.SvmWithNeighbours eurosent_core.lab.neighbours.Index
    eurosent_core.lab.tree.GainRatioTree""".split()  # noqa: SIM905
)
_LOADERS = frozenset(
    """DictNode JsonNode ListNode NdArrayNode ObjectNode RandomStateNode SparseMatrixNode TreeNode
    TupleNode TypeNode""".split()  # noqa: SIM905
)
_MOST_COLUMNS = 20_000_000


def load_trusted(data: bytes) -> Any:
    """Raises ValueError."""
    try:
        return _loaded(data)
    except Exception as error:  # skops and the estimators assume that they wrote it
        raise ValueError(str(error)[:200] or type(error).__name__) from None


def _loaded(data: bytes) -> Any:
    check_stored(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        schema = json.loads(archive.read("schema.json"))
    for node in _everything(schema, set()):
        if isinstance(node, dict) and "__loader__" in node:
            name = f"{node['__module__']}.{node['__class__']}"
            if name not in TRUSTED or node["__loader__"] not in _LOADERS:
                raise ValueError(f"it names {name}")
    estimator = skops.io.loads(data, trusted=sorted(TRUSTED))
    parts = list(_everything([estimator], set()))
    for test in _sound, _answers:  # nothing is run until all of it is safe to run
        for part in parts:
            if not test(part):
                raise ValueError(f"its {type(part).__name__} is inconsistent")
    return estimator


def _answers(part: Any) -> bool:
    """Try each member too: an ensemble may ask a broken one only for rare posts."""
    if not (isinstance(part, ClassifierMixin | Pipeline) and hasattr(part, "classes_")):
        return True
    if not 0 < part.n_features_in_ <= _MOST_COLUMNS:
        return False
    rows = np.zeros((2, part.n_features_in_))
    rows[1] = 1
    is_dense = isinstance(part, SVC) and not issparse(part.support_vectors_)
    with np.errstate(all="ignore"):
        shares = probabilities_of(part, rows if is_dense else csr_matrix(rows))
    return shares.shape == (2, len(part.classes_)) and _are_shares(shares)


def _are_shares(shares: np.ndarray) -> bool:
    return bool((shares >= 0).all() and np.allclose(shares.sum(axis=-1), 1))


def _everything(value: Any, seen: set[int]) -> Iterator[Any]:
    if id(value) in seen:
        return
    seen.add(id(value))
    yield value
    for part in _parts(value):
        yield from _everything(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return list(value.flat) if value.dtype == object else []
    if isinstance(value, list | tuple):
        return list(value)
    return list((value if isinstance(value, dict) else getattr(value, "__dict__", {})).values())


def _sound(part: Any) -> bool:
    if isinstance(part, type):
        return False
    # An attribute named like a method or a class's constant would stand in for it.
    if any(hasattr(type(part), name) for name in getattr(part, "__dict__", ())):
        return False
    if getattr(part, "n_jobs", None) not in (None, 1) or getattr(part, "verbose", False):
        return False  # it would start processes, or print among the results
    # A bare Tree does not check the width of its input, so it must be inside its classifier.
    own_tree = getattr(part, "tree_", None) if isinstance(part, DecisionTreeClassifier) else None
    if sum(isinstance(each, Tree) for each in _parts(part)) != (own_tree is not None):
        return False
    if issparse(part):
        csr_matrix.check_format(part, full_check=True)
        return bool(part.format == "csr")
    if isinstance(part, Index):
        part.check()
    elif isinstance(part, NearestPosts):
        return type(part.k) is type(part.tie_k) is int and min(part.k, part.tie_k) > 0
    elif isinstance(part, GainRatioTree) and hasattr(part, "counts_"):
        nodes = len(part.counts_)
        return (
            part.children_.shape == (nodes, 2)
            and part.columns_.shape == part.cuts_.shape == (nodes,)
            and part.children_.dtype.kind == part.columns_.dtype.kind == "i"
            and _are_shares(part.counts_ / np.maximum(part.counts_.sum(axis=1)[:, None], 1e-300))
        ) and _leads_to_leaves(part.children_, part.columns_, part.n_features_in_)
    elif isinstance(part, DecisionTreeClassifier) and hasattr(part, "tree_"):
        tree = part.tree_
        if not (0 < tree.node_count == tree.capacity and tree.n_features == part.n_features_in_):
            return False
        children = np.column_stack([tree.children_left, tree.children_right])
        return _leads_to_leaves(children, tree.feature, tree.n_features) and _are_shares(tree.value)
    elif isinstance(part, SVC) and hasattr(part, "support_vectors_"):
        return _sound_svm(part)
    return True


def _leads_to_leaves(children: np.ndarray, columns: np.ndarray, width: int) -> bool:
    inner = np.flatnonzero(children[:, 0] != LEAF)
    onward = (children[inner] > inner[:, None]) & (children[inner] < len(children))
    return bool(onward.all() and ((columns[inner] >= 0) & (columns[inner] < width)).all())


def _sound_svm(svm: Any) -> bool:
    """The private arrays are the ones that libsvm reads; the public ones are only copies."""
    classes, vectors = len(svm.n_support_), len(svm.support_)
    coefficients = svm._dual_coef_.data if issparse(svm._dual_coef_) else svm._dual_coef_
    return bool(
        svm.kernel in ("rbf", "poly", "sigmoid")
        and not getattr(svm, "_effective_probability", False)
        and svm.probability in (False, "deprecated")
        and svm.n_support_.dtype == np.int32
        and classes == len(svm.classes_) >= 2
        and svm.n_support_.min() >= 0
        and svm.n_support_.sum() == vectors
        and svm.support_vectors_.shape == (vectors, svm.n_features_in_)
        and svm._dual_coef_.shape == (classes - 1, vectors)
        and coefficients.size == (classes - 1) * vectors
        and svm._intercept_.shape == (classes * (classes - 1) // 2,)
        and svm._probA.size == svm._probB.size == 0
    )
