"""Test a cue of your own: does it give labels away, and does a model follow it?

python examples/own_cue.py corpus.jsonl
"""

import sys

import bias_audit
from bias_audit import probe


def states_a_purpose(premise, hypothesis):
    return " for " in hypothesis


class HastyReader:
    """Stands in for your model: anything with this method will do."""

    def predict(self, premises, hypotheses):
        return ["neutral" if " for " in text else "entailment" for text in hypotheses]


if len(sys.argv) != 2:
    sys.exit(__doc__)
corpus = bias_audit.read_corpus(sys.argv[1])

# Does the cue give labels away? `top=[]` leaves out the tables for pairs with high word overlap.
print(bias_audit.cue_table(corpus, states_a_purpose, name="purpose", top=[]), end="\n\n")

# Does the model follow it? For a real model, `trained_on` is its training corpus.
print(probe.evaluate(HastyReader(), corpus, trained_on=corpus, cues={"purpose": states_a_purpose}))
