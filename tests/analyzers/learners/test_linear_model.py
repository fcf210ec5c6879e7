import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array
from scipy.special import softmax

from bias_audit.analyzers.learners import linear_model
from bias_audit.data.folds import Folds


def probabilities(features, rows, labels):
    """By one rule that learns from all the pairs."""
    everyone = np.ones(len(rows), bool)
    folds = Folds(np.zeros(len(rows), int), everyone[:, None], everyone)
    fit = linear_model.fit(features, rows, labels, 2, folds, linear_model.FOR_FEW_FEATURES)
    return softmax(fit.log_priors + fit.evidence, axis=1)


@pytest.mark.parametrize("copies", [20, 100, 30_000])  # counts that need 1, 2 and 4 bytes
def test_a_feature_of_its_own_gets_the_shares_of_its_labels(copies):
    rows, labels = np.repeat([[0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 0, 1]], copies, axis=1)
    found = probabilities(csr_array(np.eye(2, dtype=bool)), rows, labels)
    assert found[[0, -1], 0] == pytest.approx([0.75, 0.5], abs=0.01)


def test_a_batch_may_use_more_columns_than_two_bytes_can_number():
    features = eye_array(2, dtype=bool, format="csr")[:, np.repeat([0, 1], 2**16)]
    pairs = np.arange(2)
    assert probabilities(features, pairs, pairs).argmax(axis=1).tolist() == [0, 1]
