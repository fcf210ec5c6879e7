"""Sentence vectors for inference, with the work on shared prefixes and suffixes done once.

An LSTM's state after a prefix, and the running maximum of its outputs, depend on that prefix alone.
So sentences are sorted, and each step is taken once for each distinct prefix rather than once for
each sentence. No padding is involved, and no result depends on the other sentences.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from bias_audit.data.arrays import Integers
from bias_audit.data.tokens import Tokens
from bias_audit.models.infersent.network import Network

SENTENCES_AT_ONCE = 2048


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
