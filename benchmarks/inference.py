"""InferSent at full size, with random weights, against a plain length-sorted `nn.LSTM`.

The plain network does the same work for each batch whatever the others hold, so it is timed on
every tenth batch of its sorted order, unless --all-batches is given. The times are of the CPU.
"""

import resource
import time

import numpy as np
import torch
from measure import arguments
from tabulate import tabulate
from torch import nn

from bias_audit import probe, read_corpus

WORD_DIM, WIDTH, HEAD_WIDTH, BATCH = 300, 2048, 512, 64


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.ModuleDict({"enc_lstm": nn.LSTM(WORD_DIM, WIDTH, bidirectional=True)})
        sizes = [8 * WIDTH, HEAD_WIDTH, HEAD_WIDTH, 3]
        self.classifier = nn.Sequential(*map(nn.Linear, sizes, sizes[1:]))

    def encode(self, sentences):
        packed = nn.utils.rnn.pack_sequence(sentences, enforce_sorted=False)
        states, _ = self.encoder["enc_lstm"](packed)
        return nn.utils.rnn.pad_packed_sequence(states, padding_value=-1)[0].max(dim=0).values

    def forward(self, premises, hypotheses):
        u, v = self.encode(premises), self.encode(hypotheses)
        return self.classifier(torch.cat([u, v, (u - v).abs(), u * v], dim=1))


@torch.no_grad()
def compare(name, corpus, options):
    torch.manual_seed(0)
    tokens, plain = corpus.cased_tokens.between("<s>", "</s>"), Plain()
    table = (0.4 * torch.randn(len(tokens.vocabulary), WORD_DIM)).round(decimals=4)
    checkpoint, vectors = options.scratch / "model.pickle", options.scratch / "vectors.txt"
    torch.save(plain.state_dict(), checkpoint)
    with vectors.open("w", encoding="utf-8") as file:
        for word, row in zip(tokens.vocabulary, table.tolist(), strict=True):
            file.write(f"{word} {' '.join(f'{number:.4f}' for number in row)}\n")

    known = {"infersent_version": 1, "pooling": "max", "model_label_names": "e,n,c"}
    model = probe.load_model(checkpoint, vectors=vectors, device="cpu", **known)
    start = time.process_time()
    logits = model.logits(corpus.premises, corpus.hypotheses)
    ours = len(corpus) / (time.process_time() - start)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9

    def embedded(sentences):
        return [table[tokens.ids[tokens.offsets[i] : tokens.offsets[i + 1]]] for i in sentences]

    sides = corpus.premise_ids, corpus.hypothesis_ids
    order = np.lexsort([tokens.lengths[side] for side in reversed(sides)])
    batches = np.split(order, range(BATCH, len(order), BATCH))
    batches = batches if options.all_batches else batches[5::10]
    start = time.process_time()
    expected = torch.cat([plain(*(embedded(side[batch]) for side in sides)) for batch in batches])
    theirs = len(expected) / (time.process_time() - start)
    error = np.abs(logits[np.concatenate(batches)] - expected.numpy()).max()
    return [name, len(corpus), theirs, ours, ours / theirs, gigabytes, f"{error:.0e}"]


options = arguments(__doc__, "--all-batches")
splits = [options.data / "comparisons" / f"{name}.jsonl.gz" for name in ("train", "valid", "test")]
corpora = {"SNLI dev": options.data / "snli" / "snli_1.0_dev.jsonl.gz", "Comparisons": splits}
rows = [compare(name, read_corpus(source), options) for name, source in corpora.items()]
headers = ["", "Pairs", "Plain, pairs/s", "Here, pairs/s", "Ratio", "GB", "Largest logit error"]
print(tabulate(rows, headers, "github", floatfmt=".1f", intfmt=",", disable_numparse=[6]))
