"""`explain` on the built-in models."""

import json

import numpy as np
import pytest
import torch
from helpers import TRIPLES, E, jsonl, records, write
from scipy.special import softmax
from weighted_words import explained_pair, importances

from bias_audit import BiasAuditError, probe, read_corpus


@pytest.fixture
def model(checkpoint, vectors):
    return probe.load_model(checkpoint, vectors=vectors)


@torch.no_grad()
def states(network, table, tokens):
    """By torch's own bidirectional LSTM."""
    return network.encoder.enc_lstm(torch.tensor([table[token] for token in tokens]))[0]


@torch.no_grad()
def plain_probabilities(network, table, *sentences):
    marked = (["<s>", *sentence.split(), "</s>"] for sentence in sentences)
    u, v = (states(network, table, tokens).max(dim=0).values for tokens in marked)
    return softmax(network.classifier(torch.cat([u, v, (u - v).abs(), u * v])).double().numpy())


def test_shared_prefixes_give_what_encoding_each_variant_afresh_gives(model, upstream, table):
    variants = [("b a", "c"), ("a a", "c"), ("a b", "c"), ("a b a", "")]
    whole, *altered = (
        plain_probabilities(upstream(), table, *v) for v in [("a b a", "c"), *variants]
    )
    expected = [(whole - each)[whole.argmax()] for each in altered]
    pair = explained_pair(model, "a b a", "c")
    found = [word["importance"] for word in pair["premise"] + pair["hypothesis"]]
    assert np.abs(expected).min() > 1e-5
    assert found == pytest.approx(expected, abs=2e-7)


@pytest.mark.parametrize(
    ("version", "tokens"),
    [(1, "<s> a is n't b </s>"), (2, "<p> a isn 't b </p>")],
)
@pytest.mark.parametrize("pooling", ["max", "max-zero"])
def test_pooling_counts_the_dimensions_in_which_a_word_is_highest(
    checkpoint, vectors, upstream, table, version, tokens, pooling
):
    model = probe.load_model(
        checkpoint, vectors=vectors, infersent_version=version, pooling=pooling
    )
    highest, winners = states(upstream(), table, tokens.split()).max(dim=0)
    wins = np.bincount(winners[highest > 0] if pooling == "max-zero" else winners, minlength=6) / 12
    pair = explained_pair(model, '"a" unknown, isn’t b.', "c", method="pooling")
    assert importances(pair["premise"]) == pytest.approx(
        {"a": wins[1], "unknown": 0, "isn’t": wins[2] + wins[3], "b": wins[4]}
    )
    assert pair["predicted_label"] == model.predict(['"a" unknown, isn’t b.'], ["c"])[0]


def test_an_encoder_with_no_classifier_has_shares_but_no_prediction(upstream, vectors, tmp_path):
    torch.save(upstream().encoder.state_dict(), tmp_path / "encoder.pkl")
    model = probe.load_model(tmp_path / "encoder.pkl", vectors=vectors)
    result = probe.explain(model, [("a b", "c a", E)] * 4, method="pooling")
    assert result.to_dict()["pairs"][0]["predicted_label"] is None
    assert {word["word"] for word in result.to_dict()["words"]} == {"a", "b", "c"}
    assert "Largest shares" in result.render("html")
    with pytest.raises(BiasAuditError, match="no classifier"):
        probe.explain(model, TRIPLES)


def test_mean_pooling_has_no_shares(checkpoint, vectors):
    model = probe.load_model(checkpoint, vectors=vectors, pooling="mean")
    with pytest.raises(BiasAuditError, match="with max pooling"):
        probe.explain(model, TRIPLES, method="pooling")


@pytest.mark.parametrize("method", ["leave-one-out", "pooling"])
def test_the_command_on_a_checkpoint(cli, model, checkpoint, vectors, tmp_path, method):
    corpus = write(tmp_path / "pairs.jsonl", jsonl(records([("a b c", "b is a", E)])))
    line = ["explain", corpus, "--model", checkpoint, "--vectors", vectors, "--method", method]
    expected = probe.explain(model, corpus, method=method).to_dict()["pairs"]
    assert json.loads(cli(*line, "--format=json").stdout)["pairs"] == expected
    assert "input" in cli(*line, "-o", vectors, status=1).stderr


def test_pooling_gives_every_word_of_real_text_its_own_tokens(data):
    folder = data / "infersent"
    model = probe.load_model(folder / "linear_v1.pkl", vectors=folder / "vectors.glove.txt")
    corpus = read_corpus(folder / "pairs.jsonl", pretokenized=True)
    words = probe.explain(model, corpus, sample=40, method="pooling").to_frame()
    has_vector = words["word"].isin(model.vector_file.look_up(list(set(words["word"]))))
    assert (words["importance"][~has_vector] == 0).all()
    assert (words["importance"][has_vector] > 0).mean() > 0.8
    assert words.groupby(["row", "side"])["importance"].sum().max() <= 1
