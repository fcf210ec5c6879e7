"""Logits for many pairs, in batches and with bounded memory."""

import math

import numpy as np
import torch
from torch import Tensor

from bias_audit.core.work import progress
from bias_audit.data.arrays import Floats, Integers, combined_ids, first_of_each
from bias_audit.data.tokens import Tokens
from bias_audit.models.base import Pairs
from bias_audit.models.infersent.encoding import SENTENCES_AT_ONCE, encode
from bias_audit.models.infersent.network import Network

_VECTOR_FLOATS = 2**28  # a gigabyte of sentence vectors at a time
_PAIRS_AT_ONCE = 1024


def logits_of(
    network: Network,
    table: Tensor,
    rows: Tokens,
    pairs: Pairs,
    description: str,
    batch_size: int = SENTENCES_AT_ONCE,
) -> Floats:
    """Pairs that the network cannot tell apart are scored once, and so get the same logits.

    `rows` has the pairs' sentences as rows of `table`, and `description` labels the progress bar.
    """
    # Sentences with the same known words are one input; for a bag of words, in any order.
    input_ids = (rows if network.lstms else rows.as_bags()).sequence_ids
    inputs = rows.take(first_of_each(input_ids))
    sides = np.array([input_ids[pairs.premise_ids], input_ids[pairs.hypothesis_ids]])
    pair_ids = combined_ids(*sides)
    sides = sides[:, first_of_each(pair_ids)]

    most_sentences = _VECTOR_FLOATS // network.config.sentence_dim
    block_count = 1 if len(inputs) <= most_sentences else math.ceil(sides.size / most_sentences)
    blocks = [np.unique(b, return_inverse=True) for b in np.array_split(sides, block_count, axis=1)]
    logits = []
    total = len(network.lstms) * sum(len(used) for used, _ in blocks)
    with progress(description, total, " passes") as advance:
        for used, indices in blocks:
            vectors = encode(network, table, inputs.take(used), batch_size, advance)
            logits.append(classify_pairs(network, vectors, *indices.reshape(2, -1)))
            del vectors  # or two blocks of them would be held while the next is encoded
    return np.concatenate(logits)[pair_ids]


@torch.no_grad()
def classify_pairs(
    network: Network, vectors: Tensor, premises: Integers, hypotheses: Integers
) -> Floats:
    """`premises` and `hypotheses` are rows of the sentence vectors."""
    sides = torch.tensor(np.array([premises, hypotheses]), dtype=torch.long, device=vectors.device)
    batches = sides.split(_PAIRS_AT_ONCE, dim=1)
    return torch.cat([network.classify(*vectors[batch]) for batch in batches]).cpu().numpy()
