"""Test a cue of your own: does it give labels away, and does a model follow it?

python examples/own_cue.py corpus.jsonl
"""

import sys

import bias_audit
from bias_audit import probe


def states_a_purpose(premise, hypothesis):
    return " for " in hypothesis and " for " not in premise


class HastyReader:
    """Stands in for your model: anything with this method will do."""

    def predict(self, premises, hypotheses):
        return ["neutral" if " for " in text else "entailment" for text in hypotheses]


corpus = bias_audit.read_corpus(sys.argv[1])
print(bias_audit.cue_table(corpus, states_a_purpose, name="purpose", top=[]), end="\n\n")
print(probe.evaluate(HastyReader(), corpus, trained_on=corpus, cues={"purpose": states_a_purpose}))
