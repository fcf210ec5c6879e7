"""A Hugging Face sequence classifier, as a model that predicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bias_audit.core.errors import warn
from bias_audit.core.work import progress
from bias_audit.data.arrays import Floats
from bias_audit.models.base import Classifier, Pairs, Scores
from bias_audit.models.huggingface.batches import batches_of, blocks_of
from bias_audit.models.huggingface.failures import check_readable, failure_explained, require_finite
from bias_audit.models.huggingface.pretrained import Pretrained


@dataclass(eq=False, repr=False)
class HuggingFace(Classifier):
    name: str
    label_names: tuple[str, ...]
    pretrained: Pretrained
    batch_size: int
    notes: Sequence[str]

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.pretrained.paths

    @property
    def max_length(self) -> int:
        return self.pretrained.max_length

    def score(self, pairs: Pairs) -> Scores:
        logits = np.empty((len(pairs.premise_ids), len(self.label_names)), np.float32)
        # BART and T5 need as many `</s>` in each row of a batch, and a sentence may hold one.
        end = getattr(self.pretrained.config, "eos_token_id", None)
        cut = unreadable = 0
        with progress(f"Running {self.name}", len(logits), " pairs") as advance:
            for block, premises, hypotheses in blocks_of(pairs):
                encoded = self._tokenise(premises, hypotheses, self.max_length)
                cut += self._count_cut(premises, hypotheses, encoded["input_ids"])
                unreadable += self.pretrained.count_unreadable(encoded["input_ids"])
                for rows in batches_of(encoded["input_ids"], self.batch_size, end):
                    batch = {key: [values[row] for row in rows] for key, values in encoded.items()}
                    logits[block][rows] = self._run(batch)
                    advance(len(rows))
        dtype = self.pretrained.dtype
        require_finite(self.name, logits, dtype)
        notes = [*self.notes, *check_readable(self.name, unreadable, len(logits))]
        if cut:
            message = f"{self.name} reads {self.max_length} tokens; {cut:,} pairs were cut there."
            notes.append(warn(message))
        settings = {"label_names": list(self.label_names), "dtype": dtype}
        return Scores(logits, settings, None, notes, cut)

    def _tokenise(self, premises: list[str], hypotheses: list[str], limit: int) -> Any:
        return self.pretrained.tokenizer(premises, hypotheses, truncation=True, max_length=limit)

    def _count_cut(self, premises: list[str], hypotheses: list[str], ids: list[list[int]]) -> int:
        """A pair that fills the limit was cut only if it would fill a larger one too."""
        full = [row for row, tokens in enumerate(ids) if len(tokens) == self.max_length]
        if not full:
            return 0
        sides = [premises[row] for row in full], [hypotheses[row] for row in full]
        longer = self._tokenise(*sides, self.max_length + 1)["input_ids"]
        return sum(len(tokens) > self.max_length for tokens in longer)

    @torch.no_grad()
    def _run(self, batch: dict[str, list[list[int]]]) -> Floats:
        model, device = self.pretrained.model, self.pretrained.device
        with failure_explained(self.name, len(batch["input_ids"][0])):
            inputs = {key: torch.tensor(rows, device=device) for key, rows in batch.items()}
            return model(**inputs).logits.float().cpu().numpy()
