"""Fixtures: a checkpoint as the original InferSent writes it, and word vectors for it."""

import numpy as np
import pytest
import torch
from torch import nn

WORDS = ["<s>", "</s>", "<p>", "</p>", "a", "b", "c", "is", "n't", "isn", "'t"]


class Upstream(nn.Module):
    """The architecture as its authors lay it out, with random weights."""

    def __init__(self, recurrent=nn.LSTM, bidirectional=True):
        super().__init__()
        torch.manual_seed(0)
        self.encoder = nn.Module()
        self.encoder.enc_lstm = recurrent(4, 6, bidirectional=bidirectional)
        self.classifier = nn.Sequential(nn.Linear(48, 5), nn.Linear(5, 5), nn.Linear(5, 3))


@pytest.fixture
def upstream():
    return Upstream


@pytest.fixture
def table():
    values = np.random.default_rng(0).normal(size=(len(WORDS), 4)).round(3)
    return dict(zip(WORDS, values.tolist(), strict=True))


@pytest.fixture
def vectors(tmp_path, table):
    path = tmp_path / "vectors.txt"
    path.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in table.items()))
    return path


@pytest.fixture
def checkpoint(tmp_path):
    torch.save(Upstream().state_dict(), tmp_path / "model.pickle")
    return tmp_path / "model.pickle"
