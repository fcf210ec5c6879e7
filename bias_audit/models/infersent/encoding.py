"""Sentence vectors and logits for inference, with the work on shared prefixes done once.

An LSTM's state after a prefix, and the running maximum of its outputs, depend on that prefix alone.
So sentences are sorted, and each step is taken once for each distinct prefix rather than once for
each sentence. No padding is involved, and no result depends on the other sentences.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from bias_audit.core.work import progress
from bias_audit.data.arrays import Floats, Integers, combined_ids, first_of_each
from bias_audit.data.tokens import Tokens
from bias_audit.models.infersent.network import Network
from bias_audit.models.protocol import Pairs

SENTENCES_AT_ONCE = 2048
_VECTOR_FLOATS = 2**28  # a gigabyte of sentence vectors at a time
_PAIRS_AT_ONCE = 1024


@torch.no_grad()
def encode(
    network: Network,
    table: Tensor,
    tokens: Tokens,
    batch_size: int = SENTENCES_AT_ONCE,
    advance: Callable[[int], None] = lambda sentences: None,
) -> Tensor:
    """`tokens.ids` are rows of `table`. `advance` counts each sentence once for each LSTM."""

    def tensor(values: Integers) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=table.device)

    if not network.lstms:
        return _mean_vectors(table, tokens)
    width = network.config.width
    vectors = table.new_empty(len(tokens), 2 * width)
    for direction, lstm in enumerate(network.lstms):
        sequences = tokens.reversed() if direction else tokens
        order = sequences.alphabetical_order()
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            pooled = _pooled_states(
                lstm, table, sequences.take(batch), network.config.pooling, tensor
            )
            pooled = network.finish_pooling(pooled, tensor(tokens.lengths[batch]))
            vectors[tensor(batch), direction * width : (direction + 1) * width] = pooled
            advance(len(batch))
    return vectors


def _mean_vectors(table: Tensor, tokens: Tokens) -> Tensor:
    """Summed in sorted order, two orders of the same words give the very same bits.

    This runs on the CPU, since Apple's GPUs lack `embedding_bag` before torch 2.10.
    """
    ids = torch.tensor(tokens.as_bags().ids, dtype=torch.long)
    starts = torch.tensor(tokens.offsets[:-1], dtype=torch.long)
    return nn.functional.embedding_bag(ids, table.cpu(), starts, mode="mean").to(table.device)


def _pooled_states(
    lstm: nn.Module,
    table: Tensor,
    sentences: Tokens,
    pooling: str,
    tensor: Callable[[Integers], Tensor],
) -> Tensor:
    """The maximum or the sum of each sentence's states.

    It walks the tree of the sentences' prefixes a level at a time. A node is one distinct prefix.
    """
    weights = dict(lstm.named_parameters())
    words, word_ids = np.unique(sentences.ids, return_inverse=True)
    bias = weights["bias_ih_l0"] + weights["bias_hh_l0"]
    word_gates = torch.addmm(bias, table[tensor(words)], weights["weight_ih_l0"].T)

    width = len(bias) // 4
    result = table.new_zeros(len(sentences), width)
    hidden = cell = table.new_zeros(1, width)
    pooled = hidden if pooling == "mean" else hidden - 1  # outputs lie between -1 and 1
    unfinished = np.flatnonzero(sentences.lengths > 0)
    node_of = np.zeros(len(unfinished), np.int64)
    for depth in range(int(sentences.lengths.max())):
        steps = node_of * len(words) + word_ids[sentences.offsets[unfinished] + depth]
        nodes, node_of = np.unique(steps, return_inverse=True)
        parent_of, word_of = np.divmod(nodes, len(words))
        # The costly product is taken once for each parent, however many children it has.
        parents, among_parents = np.unique(parent_of, return_inverse=True)
        gates = word_gates.index_select(0, tensor(word_of))
        if len(parents) == len(nodes):
            gates.addmm_(hidden[tensor(parents)], weights["weight_hh_l0"].T)
        else:
            gates += (hidden[tensor(parents)] @ weights["weight_hh_l0"].T)[tensor(among_parents)]
        input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=1)
        cell = cell[tensor(parent_of)].mul_(forget_gate.sigmoid_())
        cell.addcmul_(input_gate.sigmoid_(), candidate.tanh_())
        hidden = cell.tanh().mul_(output_gate.sigmoid_())
        pooled = pooled[tensor(parent_of)]
        pooled = pooled.add_(hidden) if pooling == "mean" else pooled.clamp_(min=hidden)

        ends = sentences.lengths[unfinished] == depth + 1
        result[tensor(unfinished[ends])] = pooled[tensor(node_of[ends])]
        unfinished, node_of = unfinished[~ends], node_of[~ends]
    return result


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
