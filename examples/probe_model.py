"""Ask whether a model uses word order, and draw its confusion matrices.

python examples/probe_model.py hf:cross-encoder/nli-MiniLM2-L6-H768 confusion.png
"""

import sys

from bias_audit import probe

if len(sys.argv) != 3:
    sys.exit(__doc__)
name, figure = sys.argv[1:]

result = probe.evaluate(probe.load_model(name), probe.generate_comparisons(split="test"))
result.plot(figure)

for group in result.to_dict()["models"][0]["groups"]:
    print(f"{group['name']:10} {group['accuracy']:6.1%}  {group['word_order']}")
