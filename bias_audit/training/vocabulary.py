"""The word vectors that training starts with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from bias_audit.core.errors import BiasAuditError, option
from bias_audit.data.corpus import Corpus
from bias_audit.data.tokens import Tokens
from bias_audit.models.infersent.checkpoints import Checkpoint
from bias_audit.models.infersent.coverage import vector_coverage
from bias_audit.models.infersent.model import InferSent
from bias_audit.models.infersent.words import as_rows, with_markers, words_of

_NEW_VECTOR_SPREAD = 0.3


def with_words(
    model: InferSent, corpora: Sequence[Corpus], learn_new_words: bool
) -> tuple[Checkpoint, dict[Corpus, Tokens], list[str]]:
    """A checkpoint with vectors for these corpora, their sentences as its rows, and warnings.

    Where vectors are learnt, only words of the first corpus, the training one, get any.
    """
    checkpoint, config = model.checkpoint, model.checkpoint.network.config
    words = {corpus: words_of(corpus.sentences, corpus.pretokenized, config) for corpus in corpora}
    marked = {corpus: with_markers(tokens, config) for corpus, tokens in words.items()}
    notes: list[str] = []
    if learn_new_words:
        training, known = marked[corpora[0]], set(checkpoint.words)
        used = (training.vocabulary[i] for i in np.unique(training.ids))
        new = [word for word in used if word not in known]
        vectors = torch.cat(
            [checkpoint.vectors, _NEW_VECTOR_SPREAD * torch.randn(len(new), config.word_dim)]
        )
        checkpoint = replace(checkpoint, words=checkpoint.words + new, vectors=vectors)
    elif model.vector_file is not None or not checkpoint.words:
        wanted = [*checkpoint.words, *(w for tokens in marked.values() for w in tokens.vocabulary)]
        rows, table, notes = model.look_up(Tokens.from_lists([wanted]))
        file_name = model.vector_file.name if model.vector_file else None
        checkpoint = replace(
            checkpoint, words=rows.vocabulary, vectors=table.cpu(), vector_file=file_name
        )
    all_rows = {corpus: as_rows(tokens, checkpoint.words) for corpus, tokens in marked.items()}

    def coverage_of(corpus: Corpus, name: str) -> tuple[float, list[str]]:
        has_file = model.vector_file is not None
        return vector_coverage(
            name,
            checkpoint,
            words[corpus],
            corpus,
            known=checkpoint.words,
            has_vector_file=has_file,
        )

    coverage, shortfall = coverage_of(corpora[0], model.name)
    if coverage == 0:
        raise BiasAuditError(
            f"No word of {corpora[0].name} has a vector. Check {option('vectors')}."
        )
    for corpus in corpora[1:]:
        part = "" if corpus.origin is None else "the pairs held out of "
        shortfall += coverage_of(corpus, f"On {part}{corpus.name}, the model")[1]
    return checkpoint, all_rows, [*notes, *shortfall]
