"""How the time and the memory of `probe` grow with the number of models, on 2,000 pairs of SNLI.

The JSON compares every two models on every habit, so its size grows as the square of their number.
"""

import numpy as np
import pandas as pd
from measure import BIAS_AUDIT, arguments, side_by_side
from tabulate import tabulate

import bias_audit

PAIRS, MODELS, ACCURACY = 2_000, (25, 50, 100, 200), 0.85

options = arguments(__doc__)
dev = bias_audit.read_corpus(options.data / "snli" / "snli_1.0_dev.jsonl.gz")
pairs = dev.to_frame()[["premise", "hypothesis", "label"]].head(PAIRS)
training = options.data / "snli" / "train_random_40k.jsonl.gz"
chooser = np.random.default_rng(0)


def answers():
    is_right = chooser.random(PAIRS) < ACCURACY
    return np.where(is_right, pairs.label, chooser.choice(dev.label_names, PAIRS))


rows = []
for models in MODELS:
    path = options.scratch / f"{models}_models.csv"
    runs = pd.DataFrame({f"run{number}": answers() for number in range(models)}, pairs.index)
    pairs.join(runs).to_csv(path, index=False)
    probe = [BIAS_AUDIT, "probe", path, "--prediction-column", "run*", "--trained-on", training]
    costs = side_by_side({"text": probe, "json": [*probe, "--format", "json"]}, options.rounds)
    figures = (figure for cost in costs.values() for figure in (cost.seconds, cost.gigabytes))
    rows.append([models, *figures, len(costs["json"].output) / 1e6])
headers = ["Models", "Text, s", "Text, GB", "JSON, s", "JSON, GB", "JSON, MB written"]
print(tabulate(rows, headers, "github", floatfmt=".2f"))
