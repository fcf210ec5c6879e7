"""Training on the labels of any task."""

import pytest
from helpers import LABELS, C, E, N

from bias_audit import BiasAuditError, probe, read_corpus

TINY = {"arch": "bow", "word_dim": 16, "learning_rate": 0.02, "epochs": 4, "batch_size": 16}
FACTS = ("supports", "not_enough_info", "refutes")
PARAPHRASE = ("paraphrase", "not_paraphrase")


def toy(labels, size=60):
    """The hypothesis is the label's position, so each label has an equal share."""
    premises = ("p" + " p" * n for n in range(size))  # all different, and all one to a bag of words
    return [(p, f"h{n % len(labels)}", labels[n % len(labels)]) for n, p in enumerate(premises)]


def eval_accuracies(model, epoch=-1):
    return [each["accuracy"] for each in model.history.to_dict()["epochs"][epoch]["eval"]]


@pytest.fixture(scope="module")
def nli(tmp_path_factory):
    path = tmp_path_factory.mktemp("nli") / "nli.pt"
    probe.train(toy(LABELS), output=path, **TINY)
    return path


@pytest.mark.parametrize(
    "labels", [FACTS, PARAPHRASE, ("Cause", "effect"), tuple(f"kind {n}" for n in range(20))]
)
def test_a_task_is_learnt_saved_and_resumed_in_its_own_words(tmp_path, labels):
    rows, path = toy(labels, 200), tmp_path / "m.pt"
    options = TINY | {"output": path, "dev": rows, "eval": toy(labels, 20)}
    probe.train(rows, **options | {"epochs": 1})
    assert eval_accuracies(probe.train(rows, resume=True, **options)) == [1]
    hypotheses = [f"h{n}" for n in range(len(labels))]
    assert probe.load_model(path).predict(["p"] * len(labels), hypotheses) == list(labels)


def test_labels_are_matched_by_meaning_and_not_by_position():
    two_way = (E, "not_entailment", "not_entailment")
    evals = [toy(FACTS), toy(("refutes", "not_enough_info", "supports")), toy(two_way)]
    model = probe.train(toy(LABELS), eval=list(map(read_corpus, evals)), **TINY)
    assert eval_accuracies(model) == pytest.approx([1, 1 / 3, 1])
    assert "entailment=supports, neutral=not_enough_info" in model.history.warnings[-1]
    assert list(model.history.to_frame()["corpus"].unique()) == [
        "Dev",
        "rows",
        "rows (2)",
        "rows (3)",
    ]

    model = probe.train(
        toy(two_way), eval=[read_corpus(toy(LABELS)), read_corpus(toy(FACTS))], **TINY
    )
    assert eval_accuracies(model) == [1, 1]


def test_own_labels_are_matched_in_any_spelling():
    model = probe.train(toy(("Side effect", "cause")), eval=toy(("side_effect", "CAUSE")), **TINY)
    assert eval_accuracies(model) == [1]


@pytest.mark.parametrize("role", ["dev", "eval"])
@pytest.mark.parametrize(
    ("trained", "scored"),
    [(LABELS, PARAPHRASE), (PARAPHRASE, FACTS), (("up", "down"), ("up", "dwon")), ((E, C), (N,))],
)
def test_labels_that_cannot_be_matched_are_an_error(trained, scored, role):
    with pytest.raises(BiasAuditError, match=r"cannot be scored.*label_names="):
        probe.train(toy(trained), **{role: toy(scored)}, **TINY)


def test_a_label_that_the_model_never_gives_is_pointed_out():
    model = probe.train(toy(("supports", "refutes")), eval=toy(FACTS), **TINY)
    assert "wrong whose label is not_enough_info" in model.history.warnings[-1]


def test_an_nli_head_is_kept_for_fact_verification(nli):
    model = probe.train(toy(FACTS), init=nli, eval=toy(FACTS), **TINY)
    assert model.label_names == FACTS
    assert eval_accuracies(model, epoch=0) == [1]
    assert "contradiction=refutes" in model.history.warnings[0]


@pytest.mark.parametrize("labels", [PARAPHRASE, ("a1", "b1", "c1")])
def test_another_task_gets_a_new_head(nli, labels):
    model = probe.train(toy(labels), init=nli, eval=toy(labels), head_width=7, **TINY)
    assert model.label_names == labels
    assert eval_accuracies(model) == [1]
    assert "the classifier is new" in model.history.warnings[0]


def test_a_head_for_the_same_task_must_know_every_label(tmp_path):
    probe.train(toy((E, "not_entailment")), output=tmp_path / "two", **TINY)
    with pytest.raises(BiasAuditError, match="neutral=not_entailment,contradiction=not_entailment"):
        probe.train(toy(LABELS), init=tmp_path / "two")
    probe.train(toy(("up", "down")), output=tmp_path / "own", **TINY)
    with pytest.raises(BiasAuditError, match="has the label dwon"):
        probe.train(toy(("up", "dwon")), init=tmp_path / "own")


@pytest.fixture(scope="module", params=[(0, 1, 2), (1, 2, 3)])
def numbered(request, tmp_path_factory):
    """A model that was trained on integers with no names, and those integers."""
    path = tmp_path_factory.mktemp("numbered") / "m.pt"
    probe.train(toy(request.param), output=path, **TINY)
    return path, request.param


def test_integers_are_learnt_as_they_are_and_named_later(numbered):
    path, numbers = numbered
    pairs = ["p"] * 3, ["h0", "h1", "h2"]
    assert probe.load_model(path).predict(*pairs) == list(map(str, numbers))
    with pytest.raises(BiasAuditError, match=f"model_label_names='{numbers[0]}=\\?"):
        probe.evaluate(probe.load_model(path), toy(LABELS))
    for names in ([C, E, N], dict(zip(numbers, [C, E, N], strict=True))):
        result = probe.evaluate(probe.load_model(path, model_label_names=names), toy((C, E, N)))
        assert (result.to_dict()["models"][0]["accuracy"], result.warnings) == (1, [])


@pytest.mark.parametrize("role", ["dev", "eval"])
@pytest.mark.parametrize("trained", [LABELS, (0, 1, 2)])
def test_integers_are_not_matched_with_another_files_labels_unasked(trained, role):
    with pytest.raises(BiasAuditError, match="needs their names"):
        probe.train(toy(trained), **{role: toy((2, 1, 0))}, **TINY)


def test_files_that_are_said_to_number_their_labels_alike():
    one, other = (read_corpus(toy((0, 1, 2), n), label_names="0=0,1=1,2=2") for n in (60, 30))
    assert eval_accuracies(probe.train(one, eval=other, **TINY)) == [1]


def test_fine_tuning_asks_what_the_integers_of_either_side_mean(nli, numbered):
    path, numbers = numbered
    for init in (nli, path):
        with pytest.raises(BiasAuditError, match=r"Fine-tuning .* needs their names"):
            probe.train(toy(numbers), init=init)
    rows = toy((C, E, N))
    with pytest.raises(BiasAuditError, match="model_label_names="):
        probe.train(rows, init=path)
    names = dict(zip(numbers, (C, E, N), strict=True))
    tuned = probe.train(rows, init=path, model_label_names=names, eval=rows, epochs=1)
    assert eval_accuracies(tuned, epoch=0) == [1]
