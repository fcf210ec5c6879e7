"""Build a corpus of SNLI train's size and shape from the SNLI files in the test data.

The 132,000 real pairs are repeated. Each repeat puts a word of the corpus into every sentence,
so that sentences stay distinct and the odd spellings that need NLTK stay as common as they are.
"""

import gzip
import itertools
import json
import random
from concurrent.futures import ProcessPoolExecutor

SNLI_TRAIN_ROWS = 550_000


def binary_parse(sentence):
    words = sentence.split()
    return "( " * (len(words) - 1) + " ) ".join(words)


def parse(sentence):
    return "(ROOT (S " + " ".join(f"(NP (NN {word}))" for word in sentence.split()) + "))"


def rows(data, count):
    with gzip.open(data / "snli" / "train_mixed_132k.jsonl.gz", "rt", encoding="utf-8") as lines:
        pairs = [json.loads(line) for line in lines]
    pairs.sort(key=lambda pair: pair["sentence1"])  # as in SNLI, a premise's pairs are adjacent
    words = sorted({word for pair in pairs for word in pair["sentence2"].split()})

    def varied(sentence, repeat):
        if repeat == 0:
            return sentence
        chooser = random.Random(f"{repeat} {sentence}")
        chunks = sentence.split()
        chunks.insert(chooser.randrange(len(chunks)), chooser.choice(words))
        return " ".join(chunks)

    for number, pair in zip(range(count), itertools.cycle(pairs)):
        repeat = number // len(pairs)
        row = {
            "annotator_labels": [pair["gold_label"]],
            "captionID": f"{number // 3:010}.jpg#1",
            "gold_label": pair["gold_label"],
            "pairID": f"{number // 3:010}.jpg#1r1{pair['gold_label'][0]}",
        }
        for column in ("sentence1", "sentence2"):
            row[column] = varied(pair[column], repeat)
            row[f"{column}_binary_parse"] = binary_parse(row[column])
            row[f"{column}_parse"] = parse(row[column])
        yield row


def write_jsonl(data, path, times):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows(data, SNLI_TRAIN_ROWS * times))


def write_table(data, path, ending):
    import pandas as pd

    frame = pd.DataFrame(rows(data, SNLI_TRAIN_ROWS))
    if ending == "tsv":
        frame.to_csv(path, sep="\t", index=False)
    else:
        frame.to_parquet(path)


def corpus_file(data, folder, ending="jsonl", times=1):
    """Made once, in a process of its own, since a child's peak memory starts from its parent's."""
    path = folder / f"snli_shaped_x{times}.{ending}"
    if not path.exists():
        draft = path.with_suffix(".draft")
        write, option = (write_jsonl, times) if ending == "jsonl" else (write_table, ending)
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, data, draft, option).result()
        draft.rename(path)
    return path
