"""A new check is one file and one line, as docs/architecture.md tells it."""

import json
import os
import re
import shutil
import subprocess
import sys

from helpers import LABELS, ROOT

SCRIPT = """
import json, sys
from bias_audit import probe
rows, answers = json.load(sys.stdin)
result = probe.evaluate({name: probe.load_predictions(own) for name, own in answers.items()}, rows)
print(json.dumps([result.to_dict(), str(result), result.render("html"), result.methods()]))
"""


def test_the_manuals_check_is_judged_compared_and_worded(tmp_path):
    checks = shutil.copytree(ROOT / "bias_audit", tmp_path / "bias_audit") / "probe" / "checks"
    manual = (ROOT / "docs" / "architecture.md").read_text().split("### Adding a check")[1]
    file, line = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[:2]
    (checks / "length.py").write_text(file)
    registry = checks / "registry.py"
    registry.write_text(registry.read_text().replace(",\n}", f",\n{line}}}"))

    rows = [(f"p{n}", f"h{n}{' and more' * (n >= 150)}", LABELS[n % 3]) for n in range(300)]
    answers = {
        "steady": [LABELS[n % 3] for n in range(300)],
        "tiring": [LABELS[(n + (n >= 240)) % 3] for n in range(300)],
    }
    printed = subprocess.check_output(
        [sys.executable, "-c", SCRIPT],
        input=json.dumps([rows, answers]),
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        text=True,
    )
    found, text, page, methods = json.loads(printed)
    steady, tiring = (model["reliance"][0] for model in found["models"])
    assert (steady["source"], steady["verdict"], tiring["verdict"]) == (
        "length",
        "absent",
        "present",
    )
    assert found["reliance_comparisons"][0]["relies_more"] == "tiring"
    assert "long hypotheses (40 points)" in " ".join(text.split())
    assert "shorter half" in page and "shorter half" in " ".join(methods.split())
