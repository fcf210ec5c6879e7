"""Load a causal or encoder-decoder language model, and refuse any other kind."""

from typing import Any

import transformers

from bias_audit.core.errors import BiasAuditError, listed, option
from bias_audit.models.huggingface.adapters import Adapter
from bias_audit.models.huggingface.pretrained import is_saved_as, load_pretrained
from bias_audit.models.loaders import LoadOptions
from bias_audit.models.prompted.model import Prompted, reads_both_ways
from bias_audit.models.prompted.prompts import Prompt

_BATCH_SIZE = 32


def load_prompted(
    name: str, prompt: Prompt | None, options: LoadOptions, notes: list[str]
) -> Prompted:
    pretrained = load_pretrained(name, options, _language_model_class)
    if pretrained.network.main_input_name != "input_ids":
        raise _takes_no_prompt(name, pretrained.config)
    if pretrained.untrained:
        raise BiasAuditError(
            f"{name} lacks {listed(sorted(pretrained.untrained), 3)}, so it would answer at "
            "random. Choose a model that was saved with its language-modelling head."
        )
    batch_size = options.batch_size or _BATCH_SIZE
    return Prompted(name, pretrained, prompt, options.calibrate, batch_size, notes, name)


def _language_model_class(name: str, config: Any, adapter: Adapter | None) -> Any:
    """transformers would load a classifier or BERT as a language model, whose scores are noise."""
    is_classifier = is_saved_as(config, "SequenceClassification")
    if is_classifier or (adapter and adapter.config.task_type == "SEQ_CLS"):
        raise BiasAuditError(
            f"{name} is a classifier, and needs no prompt. "
            f"Use {option('model', 'hf:' + name.removeprefix('lm:'))}."
        )
    if not config.is_encoder_decoder and _reads_both_ways(config):
        raise reads_both_ways(name)
    if adapter and adapter.virtual_tokens:
        raise BiasAuditError(
            f"{name} is a tuned prompt or prefix, which cannot be combined with a written one. "
            "Run it yourself, and probe its answers as a file of predictions."
        )
    if not config.is_encoder_decoder:
        if type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
            return transformers.AutoModelForCausalLM
        if type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            return transformers.AutoModelForImageTextToText
    if type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForSeq2SeqLM  # also those that can listen, such as Voxtral
    raise _takes_no_prompt(name, config)


def _takes_no_prompt(name: str, config: Any) -> BiasAuditError:
    return BiasAuditError(
        f"{name} is a model of the type {config.model_type}, which cannot answer a prompt of text "
        "alone. Choose a causal or encoder-decoder language model."
    )


def _reads_both_ways(config: Any) -> bool:
    """Such a model would see each token of an answer before it predicts that token."""
    is_masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    if is_masked or config.model_type == "bert-generation":
        return not getattr(config, "is_decoder", False)
    text_config = config.get_text_config()
    return (
        config.model_type == "xlnet"
        # Embedding models are often a causal architecture with its mask switched off.
        or getattr(text_config, "is_causal", True) is False
        or getattr(text_config, "use_bidirectional_attention", False) in (True, "all")
    )
