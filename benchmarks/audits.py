"""The corpus audits at SNLI train's size, against pandas, a plain NLTK loop and the floor."""

import sys

from make_corpus import corpus_file
from measure import BIAS_AUDIT, REFERENCES, arguments, run, show, side_by_side

AUDITS = ("overlap", "antonyms", "negation")

options = arguments(__doc__, "--ten-times", "--nltk-loop")
path = corpus_file(options.data, options.scratch)

commands = {"pandas": [*REFERENCES, "pandas_load", path], "floor": [*REFERENCES, "floor", path]}
commands |= {audit: [BIAS_AUDIT, audit, path] for audit in AUDITS}
commands["report, those three"] = [BIAS_AUDIT, "report", path, "--only", ",".join(AUDITS)]
for ending in ("tsv", "parquet"):
    other = corpus_file(options.data, options.scratch, ending)
    commands[f"antonyms, {ending}"] = [BIAS_AUDIT, "antonyms", other]
costs = side_by_side(commands, options.rounds)
costs["report, in full"] = run([BIAS_AUDIT, "report", path, "-o", options.scratch / "report.html"])
if options.nltk_loop:
    costs["NLTK loop"] = run([*REFERENCES, "nltk_loop", path])
show(costs, "pandas", "floor", *["NLTK loop"] * options.nltk_loop)
print(f"The page takes {(options.scratch / 'report.html').stat().st_size / 1e6:.2f} MB.\n")

if options.ten_times:
    large = corpus_file(options.data, options.scratch, times=10)
    for audit in AUDITS:
        sizes = {audit: [BIAS_AUDIT, audit, path], "ten times the rows": [BIAS_AUDIT, audit, large]}
        show(side_by_side(sizes, options.rounds), audit)

starts = {"import click": [sys.executable, "-c", "import click"], "--help": [BIAS_AUDIT, "--help"]}
show(side_by_side(starts, 20), "import click")
