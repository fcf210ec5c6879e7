"""The InferSent network (Conneau et al. 2017), and the same head over averaged word vectors."""

import torch
from torch import Tensor, nn

from bias_audit.data.arrays import Floats
from bias_audit.models.infersent.config import Config

_LENGTH_GROUPS = 3


class Network(nn.Module):
    """Two one-way LSTMs stand for the two-way one: padded batches then need no packing."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        directions = 2 if config.arch == "infersent" else 0
        self.lstms = nn.ModuleList(
            nn.LSTM(config.word_dim, config.width) for _ in range(directions)
        )
        self.head = nn.ModuleList()
        if config.label_names:
            sizes = [4 * config.sentence_dim, *[config.head_width] * 2, len(config.label_names)]
            self.head.extend(map(nn.Linear, sizes, sizes[1:]))

    def classify(self, premises: Tensor, hypotheses: Tensor) -> Tensor:
        features = [premises, hypotheses, (premises - hypotheses).abs(), premises * hypotheses]
        hidden = torch.cat(features, dim=1)
        for layer in self.head[:-1]:
            hidden = layer(hidden).tanh() if self.config.head == "tanh" else layer(hidden)
        return self.head[-1](hidden)

    def encode(self, table: Tensor, ids: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
        """Sentence vectors with gradients. Sentence `i` is `ids[starts[i]:][:lengths[i]]`."""
        order = lengths.argsort(stable=True)
        groups = order.chunk(_LENGTH_GROUPS if self.lstms else 1)  # similar lengths pad less
        encoded = [self._encode_padded(table, ids, starts[g], lengths[g]) for g in groups]
        return torch.cat(encoded)[order.argsort()]

    def _encode_padded(self, table: Tensor, ids: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
        steps = torch.arange(max(int(lengths.max()), 1), device=ids.device)[:, None]
        is_padding = (steps >= lengths)[..., None]

        def words_at(positions: Tensor) -> Tensor:
            return nn.functional.embedding(ids[positions.clamp(0, len(ids) - 1)], table)

        if not self.lstms:
            states = words_at(starts + steps)
        else:
            forward, _ = self.lstms[0](words_at(starts + steps))
            backward, _ = self.lstms[1](words_at(starts + lengths - 1 - steps))
            states = torch.cat([forward, backward], dim=2)
        if self.config.pooling == "mean":
            return self.finish_pooling(states.masked_fill(is_padding, 0).sum(dim=0), lengths)
        return self.finish_pooling(states.masked_fill(is_padding, -1).max(dim=0).values, lengths)

    def finish_pooling(self, pooled: Tensor, lengths: Tensor) -> Tensor:
        """From sums or maxima to sentence vectors. A sentence with no known word gets zeros."""
        if self.config.pooling == "mean":
            return pooled / lengths.clamp(min=1)[:, None]
        pooled = pooled.masked_fill((lengths == 0)[:, None], 0)
        return pooled.clamp(min=0) if self.config.pooling == "max-zero" else pooled


@torch.no_grad()
def shares_of_maxima(network: Network, vectors: Tensor) -> Floats:
    """For each of a sentence's word vectors, the share of dimensions in which its state is highest.

    Under `max-zero`, a dimension whose states are all negative comes from no token.
    """
    forward, _ = network.lstms[0](vectors)
    backward, _ = network.lstms[1](vectors.flip(0))
    highest, winners = torch.cat([forward, backward.flip(0)], dim=1).max(dim=0)
    if network.config.pooling == "max-zero":
        winners = winners[highest > 0]
    return torch.bincount(winners, minlength=len(vectors)).cpu().numpy() / len(highest)
