import json
import random
import shutil

import pytest
import torch
from helpers import LABELS, ROOT, C, E, N, jsonl, records, write

import bias_audit
from bias_audit import BiasAuditError, probe
from bias_audit.training.corpora import hold_out

TINY = {"width": 8, "head_width": 16, "word_dim": 8, "learning_rate": 0.02, "epochs": 3}


def toy(size=300, seed=0):
    """The hypothesis's first word is the label."""
    chooser = random.Random(seed)
    labels = [chooser.randrange(3) for _ in range(size)]
    premises = [" ".join(chooser.choices("abc", k=5)) for _ in labels]
    return [(p, "abc"[label], LABELS[label]) for p, label in zip(premises, labels, strict=True)]


def accuracy(model, corpus):
    return probe.evaluate(model, corpus).to_dict()["models"][0]["accuracy"]


def weights(path):
    return {name: w.tolist() for name, w in torch.load(path, weights_only=True)["weights"].items()}


def test_infersent_learns_word_order_and_a_bag_of_words_is_blind():
    words = {"noun_phrases": list("abcdef"), "adjectives": [f"q{i}" for i in range(30)]}
    train, test = (probe.generate_comparisons(s, size=2400, **words) for s in ("train", "test"))
    settings = TINY | {"width": 32, "word_dim": 16, "head_width": 32, "epochs": 8}
    settings |= {"learning_rate": 0.01, "decay": 1, "shrink": 1}
    models = [probe.train(train, arch=arch, **settings) for arch in ("infersent", "bow")]
    infersent, bow = probe.evaluate(models, test).to_dict()["models"]
    assert infersent["accuracy"] > 0.9
    assert {group["word_order"] for group in infersent["groups"]} == {"uses order"}
    assert {group["word_order"] for group in bow["groups"]} == {"blind"}


@pytest.mark.parametrize("arch", ["infersent", "bow"])
def test_the_command_trains_a_checkpoint_that_probe_reads(cli, tmp_path, arch):
    write(tmp_path / "toy", jsonl(records(toy())))
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in TINY.items()]
    flags.append("--dev=toy")
    trained = cli(
        "train", "toy", "--arch", arch, "-o", "m.pt", "--eval", "toy", *flags, "--format=json"
    )
    history = json.loads(trained.stdout)
    probed = json.loads(cli("probe", "toy", "--model", "m.pt", "--format", "json").stdout)
    assert [epoch["epoch"] for epoch in history["epochs"]] == [0, 1, 2, 3]
    kept = history["epochs"][history["best_epoch"]]["eval"][0]["accuracy"]
    assert probed["models"][0]["accuracy"] == kept > 0.95


def test_a_resumed_run_is_the_uninterrupted_one(tmp_path):
    def interrupt(history):
        raise KeyboardInterrupt

    whole = probe.train(toy(), output=tmp_path / "whole", **TINY)
    with pytest.raises(KeyboardInterrupt):
        probe.train(toy(), output=tmp_path / "cut", on_epoch=interrupt, **TINY)
    resumed = probe.train(toy(), output=tmp_path / "cut", resume=True, **TINY)
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")
    assert resumed.history.to_dict() == whole.history.to_dict()

    probe.train(toy(), output=tmp_path / "other", seed=1, **TINY)
    assert weights(tmp_path / "other") != weights(tmp_path / "whole")
    with pytest.raises(BiasAuditError, match="differs in training pairs"):
        probe.train(toy(seed=1), output=tmp_path / "cut", resume=True, **TINY)


def test_the_papers_schedule():
    # A dev set whose two pairs contradict each other can never improve on the first epoch.
    corpus, dev = [row for row in toy(30) if row[2] in (E, C)], [("a", "a", E), ("a", "a", C)]
    model = probe.train(corpus, dev=dev, paper=True, width=4, word_dim=4)
    rates = [epoch["learning_rate"] for epoch in model.history.to_dict()["epochs"][1:]]
    assert rates == pytest.approx([0.1, *(0.099 * (0.99 / 5) ** n for n in range(6))])
    assert "head:linear head_width:512 batch_size:64 optimizer:sgd" in model.history.signature


def test_a_head_is_fitted_to_a_frozen_encoder(file, upstream, vectors, tmp_path):
    torch.save(upstream().encoder.state_dict(), file)
    options = {"freeze_encoder": True, "vectors": vectors, "learning_rate": 0.02, "epochs": 6}
    probe.train(toy(), init=file, output=tmp_path / "m.pt", **options)
    model = probe.load_model(tmp_path / "m.pt", vectors=vectors)
    assert accuracy(model, toy(seed=1)) > 0.95
    original = probe.load_model(file, vectors=vectors)
    assert model.encode(["a b"]).tolist() == original.encode(["a b"]).tolist()


def test_fine_tuning_starts_from_the_model_as_given_and_learns_new_words(tmp_path):
    first = probe.train(toy(), output=tmp_path / "first", **TINY)
    renamed = [(p, h.translate(str.maketrans("abc", "xyz")), label) for p, h, label in toy()]
    tuned = probe.train(renamed, init=tmp_path / "first", eval=renamed[:50], **TINY)
    before = tuned.history.to_dict()["epochs"][0]["eval"][0]["accuracy"]
    assert before == accuracy(first, renamed[:50]) < 0.6
    assert accuracy(tuned, renamed) > 0.95


def test_fixed_vectors_must_be_those_of_training(tmp_path, vectors):
    path = tmp_path / "m.pt"
    trained = probe.train(toy(), vectors=vectors, output=path, width=4, epochs=1)
    lines = vectors.read_text().splitlines(keepends=True)
    other = write(tmp_path / "other.txt", "".join(lines).replace("-", ""))
    part = write(tmp_path / "part.txt", "".join(line for line in lines if line[0] not in "<a"))
    met, new = (["a b"], ["c"]), (["a is b"], ["c"])

    def logits(pair, **options):
        return probe.load_model(path, **options).logits(*pair).tolist()

    assert logits(met) == trained.logits(*met).tolist()
    assert logits(new, vectors=vectors) == trained.logits(*new).tolist()
    assert logits(new, vectors=part) == trained.logits(*new).tolist()
    with pytest.raises(BiasAuditError, match=r"trained with other word vectors \(vectors\.txt\)"):
        logits(met, vectors=other)
    with pytest.raises(BiasAuditError, match=r"such as 'is'\. Give vectors= .* vectors\.txt"):
        logits(new)
    with pytest.raises(BiasAuditError, match="such as 'is'"):
        probe.train([(f"{p} is", h, label) for p, h, label in toy(30)], init=path)


def test_dev_is_held_out_by_premise(example):
    training, dev = hold_out(example, seed=0)
    assert (len(training), len(dev)) == (243, 27)
    assert set(training.premises).isdisjoint(dev.premises)


def test_bad_input_leaves_the_last_checkpoint(tmp_path, checkpoint, vectors):
    output = write(tmp_path / "m.pt", "earlier")
    two_way = bias_audit.read_corpus(toy(), label_names={N: "not_entailment", C: "not_entailment"})
    for corpus, options, message in [
        (two_way, {"init": checkpoint, "vectors": vectors}, "has the label not_entailment"),
        (toy(), {"init": checkpoint, "vectors": vectors, "width": 9}, "cannot change"),
        (toy(), {"init": checkpoint}, "holds no word vectors"),
        (toy(), {"optimizer": "sgd", "learning_rate": 1e30, "head": "linear"}, "no longer finite"),
    ]:
        with pytest.raises(BiasAuditError, match=message):
            probe.train(corpus, output=output, **options)
    assert output.read_text() == "earlier"
    with pytest.raises(BiasAuditError, match="Cannot write"):
        probe.train(toy(), output=tmp_path / "missing" / "m.pt")
    with pytest.raises(BiasAuditError, match="is also an input"):
        probe.train(toy(), init=checkpoint, output=checkpoint)


def test_a_model_trained_on_pretokenized_text_says_when_tokens_differ():
    model = probe.train(bias_audit.read_corpus(toy(30), pretokenized=True), arch="bow", epochs=1)
    assert probe.evaluate(model, toy(30)).warnings == []
    assert "--pretokenized" in probe.evaluate(model, [("a b.", "c", E)]).warnings[-1]


def test_fine_tuning_that_the_first_release_began_is_resumed(tmp_path):
    """Never write this file again. The loss is that release's own, for an unbroken run."""
    stored = ROOT / "tests" / "stored"
    path = shutil.copy(stored / "format_1_fine_tuning.pt", tmp_path / "m.pt")
    rows = [("a " * n + "man", "a dog", LABELS[n % 3]) for n in range(12)]
    model = probe.train(rows, init=stored / "format_1.pt", output=path, resume=True, epochs=2)
    assert model.history.to_dict()["epochs"][-1]["loss"] == pytest.approx(1.123240, abs=1e-5)


@pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() != "AVX2",
    reason="other CPUs draw other starting weights from the same seed",
)
def test_a_run_that_the_first_release_began_is_resumed(tmp_path):
    """Never write this file again. The figures are that release's own, for an unbroken run."""
    path = shutil.copy(ROOT / "tests" / "stored" / "format_1_after_one_epoch.pt", tmp_path / "m.pt")
    rows = [
        (f"{a} {b} {c}", f"{b} {a}", LABELS[(i + j) % 3])
        for i, a in enumerate("abcd")
        for j, b in enumerate("efg")
        for c in "hij"
    ]
    settings = {"width": 2, "word_dim": 2, "head_width": 3, "learning_rate": 0.05, "batch_size": 8}
    losses = []

    def keep_loss(history):
        losses.append(history.to_dict()["epochs"][-1]["loss"])

    model = probe.train(rows, output=path, resume=True, epochs=3, on_epoch=keep_loss, **settings)
    assert losses == pytest.approx([1.117703, 1.087862], abs=1e-5)
    logits = model.logits(["a e h"], ["e a"])[0]
    assert logits == pytest.approx([-0.117192, 0.031766, 0.064622], abs=1e-5)


def test_the_history_is_not_saved_over_the_runs_files(tmp_path, vectors):
    path = tmp_path / "m.pt"

    def load_and_log(history):
        probe.load_model(path)
        history.save(tmp_path / "log.json")

    model = probe.train(toy(30), vectors=vectors, output=path, epochs=2, on_epoch=load_and_log)
    assert json.loads((tmp_path / "log.json").read_text()) == model.history.to_dict()
    for target in (path, vectors):
        with pytest.raises(BiasAuditError, match="is also an input"):
            model.history.save(target, "json")


def test_options_that_do_nothing_get_a_warning(tmp_path, vectors):
    idle = {"width": 4, "word_dim": 9, "model_label_names": LABELS}
    path = tmp_path / "m.pt"
    model = probe.train(toy(30), arch="bow", vectors=vectors, output=path, epochs=1, **idle)
    flags = [warning.split()[0] for warning in model.history.warnings]
    assert flags == ["--model-label-names", "--width", "--word-dim"]
    loaded = probe.load_model(path, pooling="max", dtype="float16")
    notes = probe.evaluate(loaded, toy(30)).warnings
    assert [note.split()[-1] for note in notes[:2]] == ["--dtype.", "--pooling."]


def test_an_error_names_the_keyword_or_the_flag(cli, file):
    with pytest.raises(BiasAuditError, match=r"freeze_encoder=True .* needs init="):
        probe.train(toy(), freeze_encoder=True)
    write(file, jsonl(records(toy())))
    assert "needs --init." in cli("train", file, "-o", "m", "--freeze-encoder", status=2).stderr


def test_pairs_of_weight_0_teach_nothing():
    """Three pairs in four have the wrong label, and no weight."""
    rows = [row | {"w": 7} for row in records(toy())]
    wrong = [(p, h, LABELS[(LABELS.index(x) + 1) % 3]) for p, h, x in toy(900, seed=1)]
    rows += [row | {"w": 0} for row in records(wrong)]
    options = TINY | {"arch": "bow", "dev": toy(seed=2)}
    assert accuracy(probe.train(rows, weight_column="w", **options), toy(seed=3)) == 1
    assert accuracy(probe.train(rows, **options), toy(seed=3)) < 0.5


@pytest.mark.parametrize("weight", ["heavy", -1, None, "inf"])
def test_a_bad_weight_is_named(weight):
    rows = [row | {"w": weight if i == 4 else 1} for i, row in enumerate(records(toy()))]
    with pytest.raises(BiasAuditError, match="row 5: the column w"):
        probe.train(rows, weight_column="w", **TINY)
