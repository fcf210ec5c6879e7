import json
import random
import shutil
from dataclasses import replace

import numpy as np
import peft
import pytest
import sentencepiece
import tokenizers
import torch
import transformers
from helpers import LABELS, ROOT, C, E, N, write

from bias_audit import BiasAuditError, probe


def tiny_bert(folder, labels, kind="BertForSequenceClassification"):
    """Its first output always wins."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b"]
    transformers.BertTokenizer(vocab={w: i for i, w in enumerate(words)}).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        max_position_embeddings=32,
        initializer_range=0.5,
        id2label=dict(enumerate(labels)),
    )
    torch.manual_seed(0)
    model = getattr(transformers, kind)(config)
    if hasattr(model, "classifier"):
        model.classifier.bias.data[0] = 100
    model.save_pretrained(folder)
    return f"hf:{folder}"


def test_labels_come_from_the_config(tmp_path):
    model = probe.load_model(tiny_bert(tmp_path, ["CONTRADICTION", "entailment", "neutral"]))
    assert model.predict(["a"], ["b"]) == [C]


def test_text_that_the_tokenizer_cannot_read_gets_a_warning(tmp_path):
    model = probe.load_model(tiny_bert(tmp_path, LABELS))
    assert not probe.evaluate(model, [("a", "b", E), ("b", "a", N)]).warnings
    (warning,) = probe.evaluate(model, [("a", "b", E), ("狗", "a", N)]).warnings
    assert "For 1 of 2 pairs" in warning


def test_unnamed_labels_need_names(tmp_path):
    name = tiny_bert(tmp_path, ["LABEL_0", "LABEL_1", "LABEL_2"])
    with pytest.raises(BiasAuditError, match="model_label_names=") as error:
        probe.load_model(name)
    assert E not in str(error.value)  # no order may be suggested
    assert probe.load_model(name, model_label_names=[N, E, C]).predict(["a"], ["b"]) == [N]


def with_config(folder, **changes):
    name, path = tiny_bert(folder, [E, N, C]), folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return name


def test_labels_that_are_numbered_from_1_need_names(tmp_path):
    name = with_config(tmp_path, id2label={1: E, 2: N, 3: C})
    with pytest.raises(BiasAuditError, match="model_label_names="):
        probe.load_model(name)
    assert probe.load_model(name, model_label_names=[N, E, C]).predict(["a"], ["b"]) == [N]


def test_a_config_whose_two_lists_of_labels_disagree_needs_names(tmp_path):
    name = with_config(tmp_path, label2id={C: 0, N: 1, E: 2})
    with pytest.raises(BiasAuditError, match=r"label2id .* disagree.*model_label_names="):
        probe.load_model(name)
    assert probe.load_model(name, model_label_names=[C, N, E]).predict(["a"], ["b"]) == [C]


def test_names_given_for_all_inputs_settle_a_config_that_disagrees_with_itself(tmp_path, cli):
    name = with_config(tmp_path / "model", label2id={C: 0, N: 1, E: 2})
    write(tmp_path / "corpus", "a b\tb a\tcontradiction\n")
    write(tmp_path / "guesses", "0\n")
    options = ["--predictions", "guesses", "--model-label-names", "c,n,e", "--format", "json"]
    models = json.loads(cli("probe", "corpus", "--model", name, *options).stdout)["models"]
    assert [model["accuracy"] for model in models] == [1, 1]


def test_names_meant_for_another_input_leave_the_configs_alone(tmp_path, cli):
    name = tiny_bert(tmp_path / "model", [C, E, N])
    (tmp_path / "corpus").write_text("a b\tb a\tcontradiction\n")
    (tmp_path / "guesses").write_text("2\n")
    options = ["--predictions", "guesses", "--model-label-names", "e,n,c", "--format", "csv"]
    rows = cli("probe", "corpus", "--model", name, *options).stdout.splitlines()[1:]
    assert [row.split(",")[3] for row in rows] == ["1.0", "1.0"]


def test_batches_keep_the_order_and_long_pairs_are_reported(tmp_path):
    model = probe.load_model(tiny_bert(tmp_path, [E, N, C]))
    premises, hypotheses = ["a b a b", "b", "a " * 99], ["a", "b b", "b"]
    with pytest.warns(match="1 pairs were cut"):
        together = model.logits(premises, hypotheses)
    for row, premise, hypothesis in zip(together, premises, hypotheses, strict=True):
        assert row == pytest.approx(model.logits([premise], [hypothesis])[0], abs=1e-4)


def test_a_model_with_no_trained_head_is_refused(tmp_path):
    with pytest.raises(BiasAuditError, match="lacks classifier"):
        probe.load_model(tiny_bert(tmp_path, [E, N, C], "BertModel"))


WORDS = ["<s>", "<pad>", "</s>", "<unk>", *"abcd"]
SIZES = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
ENCODER = SIZES | {"intermediate_size": 8, "max_position_embeddings": 20, "initializer_range": 0.5}
ARCHITECTURES = {
    "gpt2": SIZES | {"pad_token_id": 1, "initializer_range": 0.5},
    "gpt2 with another pad id": SIZES | {"pad_token_id": 2, "initializer_range": 0.5},
    "gpt2 with no pad id": SIZES | {"pad_token_id": None, "initializer_range": 0.5},
    "llama": ENCODER | {"pad_token_id": None},
    "roberta": ENCODER | {"pad_token_id": 1},
    "bert": ENCODER,
    "electra": ENCODER,
    "xlm-roberta": ENCODER | {"pad_token_id": 1},
    "deberta": ENCODER | {"relative_attention": True},
    "deberta-v2": ENCODER | {"relative_attention": True, "num_hidden_layers": 2},
    "deberta-v2 with a convolution": ENCODER | {"conv_kernel_size": 3, "num_hidden_layers": 2},
    "fnet": ENCODER | {"pad_token_id": 1},
    "xlnet": SIZES | {"d_head": 4, "d_inner": 8, "initializer_range": 0.5},
    "bart": {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.5},
    "t5": SIZES | {"d_kv": 4, "d_ff": 8, "pad_token_id": 1, "decoder_start_token_id": 1},
}


def word_tokenizer(**options):
    """It pads on the left."""
    words = tokenizers.models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>")
    tokenizer = tokenizers.Tokenizer(words)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> $B </s>", [("<s>", 0), ("</s>", 2)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", padding_side="left", **options
    )


def tiny(kind="roberta", labels=LABELS, **settings):
    settings = {"vocab_size": len(WORDS), "bos_token_id": 0, "eos_token_id": 2} | settings
    config = transformers.AutoConfig.for_model(
        kind.split()[0], id2label=dict(enumerate(labels)), **ARCHITECTURES[kind] | settings
    )
    torch.manual_seed(0)
    return transformers.AutoModelForSequenceClassification.from_config(config).eval()


def saved(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return f"hf:{folder}"


@torch.no_grad()
def one_by_one(model, premises, hypotheses):
    tokenizer = word_tokenizer()
    inputs = (
        tokenizer(*pair, return_tensors="pt") for pair in zip(premises, hypotheses, strict=True)
    )
    return np.array([model(**each).logits[0].float().numpy() for each in inputs])


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_every_architecture_gives_its_result_at_batch_size_1(tmp_path, kind):
    chooser = random.Random(0)
    texts = [" ".join(chooser.choices("abcd", k=chooser.randint(1, 3))) for _ in range(40)]
    premises, hypotheses = [*texts[:20], "a </s> b", "a c b"], [*texts[20:], "a", "a"]
    model = tiny(kind)
    loaded = probe.load_model(saved(tmp_path, model, word_tokenizer()))
    expected = one_by_one(model, premises, hypotheses)
    assert loaded.logits(premises, hypotheses) == pytest.approx(expected, abs=1e-4)


def test_robertas_limit_is_two_below_its_table_of_positions(tmp_path):
    model = tiny()
    loaded = probe.load_model(saved(tmp_path, model, word_tokenizer(model_max_length=20)))
    with pytest.warns(match="reads 18 tokens; 1 pairs were cut"):  # the first just fits
        logits = loaded.logits(["a " * 14, "a " * 50], ["b", "b"])
    assert logits == pytest.approx(one_by_one(model, ["a " * 14] * 2, ["b"] * 2), abs=1e-4)


@pytest.mark.parametrize(
    ("own", "labels"),
    [
        (["REFUTES", "SUPPORTS", "NOT ENOUGH INFO"], ("refutes", "supports", "not_enough_info")),
        (["not_equivalent", "equivalent"], ("not_paraphrase", "paraphrase")),
        (["cause", "effect", "both", "none"], ("cause", "effect", "both", "none")),
    ],
)
def test_the_labels_of_any_task(tmp_path, own, labels):
    assert probe.load_model(tiny_bert(tmp_path, own)).label_names == labels


def test_a_tokenizer_that_is_only_a_sentencepiece_file(tmp_path):
    with (tmp_path / "spiece.model").open("wb") as file:
        special = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["a b c", "ab ba c"]),
            model_writer=file,
            vocab_size=8,
            minloglevel=2,
            **special,
        )
    model = tiny("t5", vocab_size=128, eos_token_id=1, pad_token_id=0)
    pieces = sentencepiece.SentencePieceProcessor(str(tmp_path / "spiece.model"))
    ids = [*pieces.encode("a b"), 1, *pieces.encode("c"), 1]
    expected = model(torch.tensor([ids])).logits.detach().numpy()
    logits = probe.load_model(saved(tmp_path, model)).logits(["a b"], ["c"])
    assert logits == pytest.approx(expected, abs=1e-4)


def adapted(folder, kind, labels=3, **options):
    """A LoRA adapter on a base that was saved in `folder` without a classifier."""
    saved(folder, tiny(kind, ["LABEL_0", "LABEL_1"]).base_model, word_tokenizer())
    base = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, num_labels=labels
    )
    config = peft.LoraConfig(r=2, init_lora_weights=False, **{"task_type": "SEQ_CLS"} | options)
    return peft.get_peft_model(base, config).eval()


@pytest.mark.parametrize("kind", ["roberta", "llama"])
def test_a_peft_adapter_goes_on_its_base(tmp_path, kind):
    model = adapted(tmp_path / "base", kind)
    name = saved(tmp_path / "adapter", model)
    with pytest.raises(BiasAuditError, match="has 3 outputs"):
        probe.load_model(name)
    sides = ["a b", "c d", "a"], ["b", "a", "d d d"]
    logits = probe.load_model(name, model_label_names=LABELS).logits(*sides)
    assert logits == pytest.approx(one_by_one(model, *sides), abs=1e-4)


def test_an_adapter_that_was_saved_without_its_classifier_is_refused(tmp_path):
    name = saved(tmp_path / "adapter", adapted(tmp_path / "base", "roberta", task_type=None))
    with pytest.raises(BiasAuditError, match="lacks classifier"):
        probe.load_model(name, model_label_names=[E, C])


def test_an_adapter_does_not_take_its_labels_from_its_base(tmp_path):
    saved(tmp_path / "base", tiny(), word_tokenizer())
    base = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "base")
    name = saved(
        tmp_path / "adapter", peft.get_peft_model(base, peft.LoraConfig(task_type="SEQ_CLS"))
    )
    with pytest.raises(BiasAuditError, match=r"does not name them.*model_label_names="):
        probe.load_model(name)
    assert probe.load_model(name, model_label_names=[C, E, N]).label_names == (C, E, N)
    base.config.save_pretrained(tmp_path / "adapter")
    assert probe.load_model(name).label_names == LABELS


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "newer"}, "does not know its architecture. Upgrade"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "code of its own"),
        ({"intermediate_size": 4}, "do not have the sizes that config.json gives"),
        ({"quantization_config": {"quant_method": "hqq", "quant_config": {}}}, "not installed"),
    ],
)
def test_a_config_that_cannot_be_loaded_is_not_blamed_on_the_network(tmp_path, changes, cause):
    with pytest.raises(BiasAuditError, match=cause) as error:
        probe.load_model(with_config(tmp_path, **changes))
    assert "network" not in str(error.value)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", "{", "files are whole"),
        ("model.safetensors", None, "files are whole"),
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1", "files are whole"),
    ],
)
def test_a_damaged_folder_is_not_blamed_on_the_network(tmp_path, file, content, cause):
    name = tiny_bert(tmp_path, LABELS)
    (tmp_path / file).unlink()
    if content:
        write(tmp_path / file, content)
    with pytest.raises(BiasAuditError, match=cause):
        probe.load_model(name)


def test_an_adapter_whose_base_has_moved_says_so(tmp_path):
    name = saved(tmp_path / "adapter", adapted(tmp_path / "base", "roberta"))
    shutil.move(tmp_path / "base", tmp_path / "moved")
    with pytest.raises(BiasAuditError, match=r"no such folder.*base_model_name_or_path"):
        probe.load_model(name, model_label_names=LABELS)


def test_code_beside_a_model_is_not_run(tmp_path):
    name = tiny_bert(tmp_path, LABELS)
    write(tmp_path / "own.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((tmp_path / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    write(tmp_path / "config.json", json.dumps(config))
    with pytest.raises(BiasAuditError, match="Cannot load"):
        probe.load_model(name)
    assert not (tmp_path / "ran").exists()


def test_a_folder_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    tiny_bert(tmp_path / "model", LABELS)
    assert probe.load_model("hf:~/model").predict(["a"], ["b"]) == [E]
    with pytest.raises(BiasAuditError, match="no such folder"):
        probe.load_model("hf:~/other")


@pytest.mark.parametrize(
    ("dtype", "used"), [(None, "float32"), ("auto", "bfloat16"), ("float16", "float16")]
)
def test_the_type_of_the_weights_is_chosen_and_recorded(tmp_path, dtype, used):
    name = saved(tmp_path, tiny().bfloat16(), word_tokenizer())
    result = probe.evaluate(probe.load_model(name, dtype=dtype), [("a", "b", E)])
    assert result.to_dict()["models"][0]["settings"]["dtype"] == used


def test_a_tokenizer_of_another_model_is_a_clear_error(tmp_path):
    model = probe.load_model(saved(tmp_path, tiny(vocab_size=5), word_tokenizer()))
    with pytest.raises(BiasAuditError, match="Check that its tokenizer"):
        model.predict(["d"], ["d"])


def test_options_for_a_checkpoint_get_a_warning(tmp_path, vectors):
    model = probe.load_model(tiny_bert(tmp_path, LABELS), vectors=vectors, pooling="mean")
    assert "does not use --vectors, --pooling" in probe.evaluate(model, [("a", "b", E)]).warnings[0]


def test_an_option_given_once_goes_to_the_models_that_use_it(tmp_path, cli):
    shutil.copy(ROOT / "tests" / "stored" / "format_1.pt", tmp_path / "m.pt")
    write(tmp_path / "corpus", "a b\tb a\tentailment\n")
    models = ["--model", tiny_bert(tmp_path / "model", LABELS), "--model", "m.pt"]
    options = ["--pooling", "mean", "--dtype", "bfloat16", "--pretokenized", "--format=json"]
    result = json.loads(cli("probe", "corpus", *models, *options).stdout)
    bert, checkpoint = (model["settings"] for model in result["models"])
    assert (bert["dtype"], checkpoint["pooling"]) == ("bfloat16", "mean")
    assert not any("does not use" in warning for warning in result["warnings"])
    assert "names none" in cli("probe", "--model", "m.pt", "--dtype", "auto", status=2).stderr


def test_the_models_files_are_inputs_but_results_beside_them_are_not(tmp_path, cli):
    write(tmp_path / "corpus", "a b\tb a\tentailment\n")
    command = ["probe", "corpus", "--model", tiny_bert(tmp_path / "model", LABELS), "-o"]
    cli(*command, "model/result.json")
    cli(*command, "model/result.json")
    assert "is also an input" in cli(*command, "model/config.json", status=1).stderr


@pytest.mark.parametrize(("words", "verdict"), [(1, "absent"), (40, "undecided")])
def test_a_model_that_cuts_the_premise_is_not_cleared_by_a_longer_one(tmp_path, words, verdict):
    rows = [(f"the{n} " + "is " * words, f"a man is in {n}", LABELS[n % 3]) for n in range(90)]
    model = probe.load_model(tiny_bert(tmp_path, LABELS))
    untrained = model.answer

    def rightly(corpus):
        """Or it would not be judged at all."""
        labels = [int(text.split()[-1]) % 3 for text in corpus.hypotheses]
        return replace(untrained(corpus), label_ids=np.array(labels), scores=None)

    model.answer = rightly
    result = probe.evaluate(model, rows, edits="long_premise")
    assert result.to_dict()["models"][0]["edits"][0]["verdict"] == verdict
