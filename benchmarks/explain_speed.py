"""`explain` on InferSent at full size, with shared prefixes and with each variant encoded afresh.

Afresh, each distinct sentence still goes through `nn.LSTM` only once, in large packed batches, so
no padding is computed and the pair's other sentence costs nothing. The weights are random.
"""

import statistics
import time
from collections import defaultdict

import numpy as np
import torch
from measure import arguments
from tabulate import tabulate
from torch import nn
from torch.nn.utils import rnn

from bias_audit import probe, read_corpus
from bias_audit.data.tokens import tokenize

WORD_DIM, WIDTH, HEAD_WIDTH, BATCH, PAIRS = 300, 2048, 512, 256, 30


class Afresh(nn.Module):
    label_names = ("entailment", "neutral", "contradiction")

    def __init__(self, words):
        super().__init__()
        self.encoder = nn.ModuleDict({"enc_lstm": nn.LSTM(WORD_DIM, WIDTH, bidirectional=True)})
        sizes = [8 * WIDTH, HEAD_WIDTH, HEAD_WIDTH, 3]
        self.classifier = nn.Sequential(*map(nn.Linear, sizes, sizes[1:]))
        self.rows = {word: row for row, word in enumerate(words)}
        self.table = (0.4 * torch.randn(len(words), WORD_DIM)).round(decimals=4)

    @torch.no_grad()
    def logits(self, premises, hypotheses):
        texts, vectors = sorted(dict.fromkeys([*premises, *hypotheses]), key=len), {}
        for start in range(0, len(texts), BATCH):
            batch = texts[start : start + BATCH]
            packed = rnn.pack_sequence(list(map(self.embedded, batch)), enforce_sorted=False)
            states, _ = rnn.pad_packed_sequence(self.encoder["enc_lstm"](packed)[0], False, -1)
            vectors.update(zip(batch, states.max(dim=0).values, strict=True))
        u, v = (torch.stack([vectors[text] for text in side]) for side in (premises, hypotheses))
        return self.classifier(torch.cat([u, v, (u - v).abs(), u * v], dim=1))

    def embedded(self, text):
        tokens = ["<s>", *tokenize(text), "</s>"]
        return self.table[[self.rows[token] for token in tokens if token in self.rows]]

    def as_checkpoint(self, folder):
        checkpoint, vectors = folder / "explained.pickle", folder / "explained.txt"
        torch.save(self.state_dict(), checkpoint)
        with vectors.open("w", encoding="utf-8") as file:
            for word, row in zip(self.rows, self.table.tolist(), strict=True):
                file.write(f"{word} {' '.join(f'{number:.4f}' for number in row)}\n")
        known = {"infersent_version": 1, "pooling": "max", "model_label_names": "e,n,c"}
        return probe.load_model(checkpoint, vectors=vectors, device="cpu", **known)


options = arguments(__doc__)
torch.manual_seed(0)
dev = read_corpus(options.data / "snli" / "snli_1.0_dev.jsonl.gz")
corpus = dev.take(np.sort(np.random.default_rng(0).choice(len(dev), PAIRS, replace=False)))
words = (token for text in corpus.premises + corpus.hypotheses for token in tokenize(text))
afresh = Afresh(list(dict.fromkeys(["<s>", "</s>", *words])))
models = {"afresh": afresh, "shared prefixes": afresh.as_checkpoint(options.scratch)}

seconds, importances = defaultdict(list), {}
for model in models.values():
    probe.explain(model, corpus, row=corpus.pair_rows.numbers()[0]).to_frame()  # for the imports
for _ in range(options.rounds):
    for name, model in models.items():
        start = time.process_time()
        importances[name] = probe.explain(model, corpus).to_frame()["importance"]
        seconds[name].append(time.process_time() - start)

rows = [[name, statistics.median(own), min(own), max(own)] for name, own in seconds.items()]
print(tabulate(rows, [f"{PAIRS} pairs", "CPU seconds", "Least", "Most"], "github", floatfmt=".1f"))
error = (importances["afresh"] - importances["shared prefixes"]).abs().max()
print(f"\nRatio {rows[0][1] / rows[1][1]:.2f}. The importances differ by at most {error:.0e}; the")
print(f"largest is {importances['afresh'].abs().max():.0e}.")
