"""Which token each dimension of a sentence vector comes from."""

import torch
from torch import Tensor

from bias_audit.data.arrays import Floats
from bias_audit.models.infersent.network import Network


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
