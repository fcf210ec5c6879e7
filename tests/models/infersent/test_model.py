import gzip
import json
import zipfile
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from helpers import C, E, N, write
from hypothesis import given
from hypothesis import strategies as st

from bias_audit import BiasAuditError, probe
from bias_audit.models.infersent import encoding as prediction
from bias_audit.models.infersent.network import Network
from bias_audit.models.infersent.words import VectorFile, words_of
from bias_audit.models.protocol import as_texts

CHECKPOINTS = [
    "linear_v1.pkl",
    "nonlinear_v2.pkl",
    "encoder_v1.pkl",
    "dataparallel_v1.pt",
    "object_py27.pickle",
    "object_torch11.pickle",
    "legacy_model.pickle",
    "legacy_encoder.pickle",
]
sentences = st.lists(st.lists(st.sampled_from("abc?"), max_size=5).map(" ".join), min_size=1)


@pytest.mark.parametrize(
    ("vector_file", "batch_size"),
    [
        ("vectors.glove.txt", 1),
        ("vectors.glove.txt", 64),
        ("vectors.glove.txt", None),
        ("vectors.fasttext.vec", 64),
        ("vectors.fasttext.vec", None),
    ],
)
@pytest.mark.parametrize("name", CHECKPOINTS)
def test_the_original_codes_outputs(data, name, vector_file, batch_size):
    folder = data / "infersent"
    expected = json.loads((folder / name).with_suffix(".expected.json").read_text())
    pairs = list(map(json.loads, (folder / "pairs.jsonl").read_text().splitlines()))
    pairs += expected.get("edge_cases", [])
    premises, hypotheses = ([pair[side] for pair in pairs] for side in ("premise", "hypothesis"))
    model = probe.load_model(
        folder / name,
        vectors=folder / vector_file,
        infersent_version=expected["version"],
        pretokenized=True,
        batch_size=batch_size,
    )
    if "logits" in expected:
        logits = expected["logits"] + [case["logits"] for case in expected["edge_cases"]]
        assert np.abs(model.logits(premises, hypotheses) - logits).max() < 1e-4
    else:
        assert np.abs(model.encode(premises) - expected["premise_embeddings"]).max() < 1e-4
        assert np.abs(model.encode(hypotheses) - expected["hypothesis_embeddings"]).max() < 1e-4


@pytest.mark.parametrize("pooling", ["max", "max-zero", "mean"])
@given(texts=sentences, batch_size=st.integers(1, 8))
def test_both_encoders_equal_a_plain_lstm(
    upstream, checkpoint, vectors, table, pooling, texts, batch_size
):
    lstm = upstream().encoder.enc_lstm

    def plain(text):
        words = [table[word] for word in ["<s>", *text.split(), "</s>"] if word in table]
        states = lstm(torch.tensor(words))[0].detach()
        most = states.max(dim=0).values
        return {"max": most, "max-zero": most.clamp(min=0), "mean": states.mean(dim=0)}[pooling]

    expected = np.array([plain(text).numpy() for text in texts])
    model = probe.load_model(checkpoint, vectors=vectors, pooling=pooling, batch_size=batch_size)
    assert model.encode(texts) == pytest.approx(expected, abs=1e-5)

    network = model.checkpoint.network
    rows, word_vectors, _ = model.look_up(words_of(as_texts(texts), False, network.config))
    arrays = (torch.tensor(a).long() for a in (rows.ids, rows.offsets[:-1], rows.lengths))
    assert network.encode(word_vectors, *arrays).detach().numpy() == pytest.approx(
        expected, abs=1e-5
    )


def test_a_dash_gives_one_model_no_value(cli, checkpoint, vectors):
    corpus = write(checkpoint.with_name("corpus"), "a b\tb a\tentailment\n")
    models = [f"--model={checkpoint}", f"--model={checkpoint}", f"--vectors={vectors}"]
    options = ["--infersent-version=-", "--infersent-version=2", "--pooling=mean", "--pooling=-"]
    result = json.loads(cli("probe", corpus, *models, *options, "--format=json").stdout)
    settings = [model["settings"] for model in result["models"]]
    assert [(s["infersent_version"], s["pooling"]) for s in settings] == [(1, "mean"), (2, "max")]


def test_a_large_corpus_is_scored_in_blocks_with_the_same_logits(checkpoint, vectors, monkeypatch):
    model = probe.load_model(checkpoint, vectors=vectors)
    sides = ["a", "a b", "c", "b b", "a"], ["c a", "b", "c", "a", "c a"]
    whole = model.logits(*sides)
    monkeypatch.setattr(prediction, "_VECTOR_FLOATS", 36)
    assert model.logits(*sides) == pytest.approx(whole, abs=1e-6)


@pytest.mark.parametrize(("version", "tokens"), [(1, "a is n't"), (2, "a isn 't")])
def test_each_version_splits_contractions_its_own_way(checkpoint, vectors, version, tokens):
    options = {"vectors": vectors, "infersent_version": version}
    raw = probe.load_model(checkpoint, **options).encode(["a isn't"])
    split = probe.load_model(checkpoint, pretokenized=True, **options).encode([tokens])
    assert raw.tolist() == split.tolist()


def test_the_result_says_what_was_assumed_and_how_many_words_were_known(checkpoint, vectors):
    model = probe.load_model(checkpoint, vectors=vectors, model_label_names=[C, N, E])
    result = probe.evaluate(model, [("a b", "c zebra", E)]).to_dict()
    assert result["models"][0]["settings"]["assumed"] == ["infersent_version", "pooling"]
    assert result["models"][0]["settings"]["label_names"] == [C, N, E]
    assert result["models"][0]["vector_coverage"] == 3 / 4
    assert "'zebra'" in result["warnings"][0]


def test_fasttext_vectors_leave_the_version_open(checkpoint, vectors, file, table):
    write(file, f"{len(table)} 4\n{vectors.read_text()}")
    with pytest.raises(BiasAuditError, match="infersent_version=2"):
        probe.load_model(checkpoint, vectors=file)
    assert probe.load_model(checkpoint, vectors=file, infersent_version=2).predict(["a"], ["b"])


def test_vectors_without_the_markers_are_not_those_of_version_1(checkpoint, vectors, file):
    write(file, vectors.read_text().replace("<", "("))
    with pytest.raises(BiasAuditError, match="lack <s> and </s>"):
        probe.load_model(checkpoint, vectors=file).predict(["a"], ["b"])
    with pytest.raises(BiasAuditError, match="lack <s> and </s>"):
        probe.train([("a", "b", E), ("b", "a", C)], init=checkpoint, vectors=file)


def test_two_outputs_have_no_usual_order(upstream, vectors, file):
    network = upstream()
    network.classifier[2] = torch.nn.Linear(5, 2)
    network.classifier[2].bias.data[0] = 100
    torch.save(network.state_dict(), file)
    with pytest.raises(BiasAuditError, match=r"model_label_names='\?,\?'"):
        probe.load_model(file, vectors=vectors)
    model = probe.load_model(file, vectors=vectors, model_label_names=["not_entailment", E])
    assert model.predict(["a"], ["b"]) == ["not_entailment"]


def test_vectors_of_another_size_are_refused(checkpoint, file):
    with pytest.raises(BiasAuditError, match=r"4 dimensions, but .* has 2"):
        probe.load_model(checkpoint, vectors=write(file, "a 1 2\n"))


def test_vector_files_in_each_form(tmp_path):
    glove = "a 1 2\na b 3 4\n7 5 6\nunused not parsed\na 7 8\n"
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        archive.writestr("glove.txt", glove)
    write(tmp_path / "gzip", gzip.compress(glove.encode()))
    write(tmp_path / "fasttext", "5 2\n" + glove.replace("\n", " \r\n"))
    for name in ("zip", "gzip", "fasttext"):
        found = VectorFile(str(tmp_path / name)).look_up(["a", "7", "5", "b"])
        assert {word: row.tolist() for word, row in found.items()} == {"a": [7, 8], "7": [5, 6]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html>Not found</html>", "not a file of word vectors"),
        ("a 1 2\nb 3", "line 2: expected a word and 2 numbers"),
        ("b 1 2\na nan 2\nc 1 2", "line 2: expected"),
        ("9 2\na 1 2\n", "1 of the 9 words"),
    ],
)
def test_bad_vector_files(file, content, message):
    with pytest.raises(BiasAuditError, match=message):
        VectorFile(str(write(file, content))).look_up(["a"])


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Mr. b is a U.S. c.", "Mr. b is a U.S. c ."),
        ("a b. c is in the U.S.", "a b . c is in the U.S ."),
        ('"a U.S."', "`` a U.S . ''"),
    ],
)
def test_abbreviations_inside_a_sentence_stay_whole_as_upstream(checkpoint, vectors, text, tokens):
    write(vectors, vectors.read_text() + "Mr. 1 2 3 4\nU.S. -4 3 -2 1\n")
    as_given = probe.load_model(checkpoint, vectors=vectors, pooling="mean", pretokenized=True)
    model = probe.load_model(checkpoint, vectors=vectors, pooling="mean")
    assert model.encode([text]).tolist() == as_given.encode([tokens]).tolist()


@pytest.mark.parametrize(
    "fail",
    [
        lambda: torch.empty(2**60, dtype=torch.uint8),
        Mock(side_effect=RuntimeError("MPS backend out of memory (MPS allocated: 9.01 GB)")),
        Mock(side_effect=torch.OutOfMemoryError()),
    ],
)
def test_running_out_of_memory_is_explained(checkpoint, vectors, monkeypatch, fail):
    model = probe.load_model(checkpoint, vectors=vectors)
    monkeypatch.setattr(Network, "finish_pooling", lambda *_: fail())
    for call in (
        lambda: model.predict(["a"], ["b"]),
        lambda: model.encode(["a"]),
        lambda: probe.train([("a", "b", E), ("b", "a", C)]),
    ):
        with pytest.raises(BiasAuditError, match=r"out of memory\. Lower batch_size="):
            call()
