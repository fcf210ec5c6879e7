"""A network, its word vectors and its optimiser: what changes while a model learns."""

import copy
import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bias_audit.core.errors import BiasAuditError, option
from bias_audit.core.work import progress
from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.corpus import Corpus, label_ids_in
from bias_audit.data.tokens import Tokens
from bias_audit.models.infersent.checkpoints import Checkpoint
from bias_audit.models.infersent.encoding import classify_pairs, encode, logits_of
from bias_audit.training.recipe import Recipe


class Learner:
    """`rows` has each corpus's sentences, with each word as its row in `start.vectors`."""

    def __init__(
        self,
        start: Checkpoint,
        rows: dict[Corpus, Tokens],
        recipe: Recipe,
        freeze_encoder: bool,
        device: torch.device,
    ) -> None:
        self.start, self.rows, self.recipe, self.device = start, rows, recipe, device
        self.network = copy.deepcopy(start.network).to(device)
        self.table = start.vectors.detach().clone().to(device)
        self.parameters: list[Tensor] = list(self.network.head.parameters())
        if not freeze_encoder:
            self.parameters += self.network.lstms.parameters()
            if start.has_learnt_vectors:
                self.parameters.append(self.table.requires_grad_())
        kind = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[recipe.optimizer]
        self.optimizer = kind(self.parameters, lr=recipe.learning_rate, fused=True)
        self.frozen_vectors = (
            {corpus: self._encode(corpus) for corpus in rows} if freeze_encoder else {}
        )

    def run_epoch(
        self, corpus: Corpus, weights: Floats | None, epoch: int, learning_rate: float
    ) -> tuple[float, float]:
        """One pass in an order set by the seed and the epoch. Returns its loss and accuracy."""
        self.optimizer.param_groups[0]["lr"] = learning_rate
        rows = self.rows[corpus]
        ids, starts, lengths = map(self._tensor, (rows.ids, rows.offsets, rows.lengths))
        sides = self._tensor([corpus.premise_ids, corpus.hypothesis_ids])
        labels = self._tensor(label_ids_in(self.network.config.label_names, corpus))
        pair_weights = (
            None if weights is None else torch.tensor(weights, dtype=torch.float32).to(self.device)
        )
        order = np.random.default_rng([self.recipe.seed, epoch]).permutation(len(corpus))
        total_loss, right, seen = 0.0, 0, 0
        with progress(f"Epoch {epoch} of {self.recipe.epochs}", len(corpus), " pairs") as advance:
            for batch in self._tensor(order).split(self.recipe.batch_size):
                sentences = sides[:, batch].flatten()
                if self.frozen_vectors:
                    vectors = self.frozen_vectors[corpus][sentences]
                else:
                    vectors = self.network.encode(
                        self.table, ids, starts[sentences], lengths[sentences]
                    )
                logits = self.network.classify(*vectors.chunk(2))
                if pair_weights is None:
                    loss = nn.functional.cross_entropy(logits, labels[batch])
                else:
                    losses = nn.functional.cross_entropy(logits, labels[batch], reduction="none")
                    loss = (losses * pair_weights[batch]).mean()
                total_loss += self._step(loss, epoch) * len(batch)
                right += int((logits.argmax(dim=1) == labels[batch]).sum())
                seen += len(batch)
                advance(len(batch), f"loss {total_loss / seen:.3f}")
        return total_loss / seen, right / seen

    def predict(self, corpus: Corpus) -> Integers:
        if self.frozen_vectors:
            sides = corpus.premise_ids, corpus.hypothesis_ids
            logits = classify_pairs(self.network, self.frozen_vectors[corpus], *sides)
        else:
            logits = logits_of(self.network, self.table, self.rows[corpus], corpus, "Scoring")
        _require_finite(float(np.abs(logits).max()), "After this epoch the model's output")
        return logits.argmax(axis=1)

    def snapshot(self) -> Checkpoint:
        vectors = (
            self.table.detach().cpu().clone() if self.table.requires_grad else self.start.vectors
        )
        network = copy.deepcopy(self.network).cpu()
        return Checkpoint(network, self.start.words, vectors, self.start.vector_file)

    def state(self) -> dict[str, Any]:
        moments = self.optimizer.state_dict()["state"]
        return {
            "parameters": [parameter.detach().cpu() for parameter in self.parameters],
            "moments": {i: {k: v.cpu() for k, v in entry.items()} for i, entry in moments.items()},
        }

    @torch.no_grad()
    def restore(self, state: dict[str, Any]) -> None:
        for parameter, saved in zip(self.parameters, state["parameters"], strict=True):
            parameter.copy_(saved)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state["moments"]})

    def _step(self, loss: Tensor, epoch: int) -> float:
        _require_finite(loss.item(), f"In epoch {epoch} the loss")
        self.optimizer.zero_grad()
        loss.backward()
        if self.recipe.max_grad_norm:
            nn.utils.clip_grad_norm_(self.parameters, self.recipe.max_grad_norm)
        self.optimizer.step()
        return loss.item()

    def _encode(self, corpus: Corpus) -> Tensor:
        rows = self.rows[corpus]
        with progress("Encoding", len(self.network.lstms) * len(rows), " passes") as advance:
            return encode(self.network, self.table, rows, advance=advance)

    def _tensor(self, values: Any) -> Tensor:
        return torch.tensor(np.asarray(values), dtype=torch.long, device=self.device)


def _require_finite(value: float, what: str) -> None:
    if not math.isfinite(value):
        raise BiasAuditError(
            f"{what} is no longer finite, so training stopped; any checkpoint from an earlier "
            f"epoch stays. Lower {option('learning_rate')}."
        )
