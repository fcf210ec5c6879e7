"""Embed sentences with a Hugging Face model: the mean of its last layer, scaled to length 1."""

from typing import Any

import numpy as np
import pyarrow as pa
import torch
import transformers

from bias_audit.analyzers.shortcuts.embedded import Embeddings
from bias_audit.core.errors import BiasAuditError, listed, warn
from bias_audit.core.work import progress
from bias_audit.data.arrays import Floats
from bias_audit.models.huggingface.pretrained import Pretrained, load_pretrained
from bias_audit.models.huggingface.running import MODEL_ERRORS, batches_of, one_line, require_finite
from bias_audit.models.options import LoadOptions
from bias_audit.models.protocol import display_name_of_model

_BATCH_SIZE, _TOKENISED_AT_ONCE = 64, 20_000


def _load(name: str) -> Pretrained:
    """transformers would warn of a missing pooler or a spare head, and neither is used here."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        pretrained = load_pretrained(name, LoadOptions(), lambda *_: transformers.AutoModel)
    finally:
        transformers.logging.set_verbosity(verbosity)
    unused = ("pooler.", "decoder.") if _has_two_halves(pretrained.network) else "pooler."
    if lacking := sorted(key for key in pretrained.untrained if not key.startswith(unused)):
        raise BiasAuditError(
            f"{name} lacks {listed(lacking, 3)}, so its embeddings would be random. Choose a model "
            "that was saved with all its layers."
        )
    return pretrained


def _has_two_halves(model: Any) -> bool:
    """T5's encoder is given a random decoder on loading, even if its config says it has none."""
    return hasattr(model, "encoder") and hasattr(model, "decoder")


def embed(name: str, sentences: pa.Array) -> Embeddings:
    pretrained = _load(name)
    limit, blocks, is_unreadable, cut = pretrained.max_length, [], [], 0
    with progress(f"Embedding with {name}", len(sentences), " sentences") as advance:
        for start in range(0, len(sentences), _TOKENISED_AT_ONCE):
            texts = sentences[start : start + _TOKENISED_AT_ONCE].to_pylist()
            ids, longer = (
                pretrained.tokenizer(texts, truncation=True, max_length=most)["input_ids"]
                for most in (limit, limit + 1)
            )
            cut += sum(len(tokens) > limit for tokens in longer)
            is_unreadable += [pretrained.count_unreadable([tokens]) > 0 for tokens in ids]
            order, vectors = [], []
            for rows in batches_of(ids, _BATCH_SIZE):
                vectors.append(_run(name, pretrained, [ids[row] for row in rows]))
                order += rows
                advance(len(rows))
            blocks.append(np.concatenate(vectors)[np.argsort(order)])
    table = np.concatenate(blocks)
    require_finite(name, table, pretrained.dtype)
    message = f"{name} reads {limit} tokens, so {cut:,} of {len(table):,} sentences were cut there."
    return Embeddings(
        name,
        display_name_of_model(name),
        sentences,
        table,
        np.array(is_unreadable),
        [warn(message)] if cut else [],
    )


@torch.no_grad()
def _run(name: str, pretrained: Pretrained, ids: list[list[int]]) -> Floats:
    """The rows have one length, so there is no padding to leave out of the mean."""
    model = pretrained.network
    encoder = model.encoder if _has_two_halves(model) else model
    try:
        states = encoder(input_ids=torch.tensor(ids, device=pretrained.device)).last_hidden_state
    except MODEL_ERRORS as error:
        raise BiasAuditError(
            f"{name} cannot embed a sentence of {len(ids[0]):,} tokens ({one_line(error)}). Choose "
            "a model of text alone, saved with the tokenizer that it was trained with."
        ) from error
    return torch.nn.functional.normalize(states.float().mean(dim=1), dim=1).cpu().numpy()
