import numpy as np
import pytest
from scipy.sparse import csr_matrix, hstack, identity, random_array
from sklearn.linear_model import LogisticRegression

from eurosent_core.training.softmax import fit_softmax


@pytest.mark.parametrize("posts", [6, 60, 600])
def test_merged_columns_get_the_weights_that_scikit_learn_gives_them_apart(posts):
    draw = np.random.default_rng(posts)
    common = csr_matrix(random_array((posts, 40), density=0.2, rng=draw))
    twins = [common, 3 * common[:, :9], -common[:, :5], identity(posts), 2 * identity(posts)]
    matrix = hstack([*twins, csr_matrix((posts, 3))], format="csr")
    targets, row_weights = np.arange(posts) % 3, draw.uniform(0.5, 3, posts)
    prior_sds = draw.uniform(0.2, 2, matrix.shape[1])

    ours = fit_softmax(matrix, targets, row_weights, prior_sds, np.zeros((posts, 3)))

    plain = LogisticRegression(fit_intercept=False, tol=1e-10, max_iter=5000)
    plain.fit(matrix.multiply(prior_sds), targets, row_weights)
    assert ours == pytest.approx(plain.coef_.T * prior_sds[:, None], abs=2e-3)


def test_weights_that_already_fit_are_left_alone():
    sure = np.array([[900.0, 0], [0, 900]])
    change = fit_softmax(csr_matrix(np.eye(2)), np.arange(2), np.ones(2), np.ones(2), sure)
    assert not change.any()
