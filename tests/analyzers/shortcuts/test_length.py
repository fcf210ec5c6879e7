import pytest
from helpers import C, E, N

import bias_audit


def test_length_by_hand():
    triples = [("p", "w " * size, label) for size, label in [(1, E), (2, E), (3, C), (4, C)]]
    result = bias_audit.length(triples).to_dict()
    assert [result["lengths"][label]["median"] for label in (E, C)] == [1.5, 3.5]
    # H = 12 / (4 * 5) * (3^2 / 2 + 7^2 / 2) - 3 * 5 = 2.4, over n - 1 = 3.
    assert result["epsilon_squared"] == pytest.approx(0.8)


def test_length_on_snli_dev(snli_dev):
    lengths = bias_audit.length(snli_dev).to_dict()["lengths"]
    assert [lengths[label]["median"] for label in (E, N, C)] == [7, 9, 8]
