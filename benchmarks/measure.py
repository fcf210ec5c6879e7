"""Time whole processes side by side, and print the ratios."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BIAS_AUDIT = str(Path(sys.executable).with_name("bias-audit"))
REFERENCES = [sys.executable, str(Path(__file__).with_name("references.py"))]


@dataclass
class Cost:
    seconds: float
    gigabytes: float
    output: str


def arguments(description, *extra_flags):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the test data: see docs/benchmarks.md")
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir(), "bias-audit"))
    parser.add_argument("--rounds", type=int, default=3)
    for flag in extra_flags:
        parser.add_argument(flag, action="store_true")
    parsed = parser.parse_args()
    parsed.scratch.mkdir(exist_ok=True)
    return parsed


def run(command):
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * bytes_per_unit / 1e9, output)


def side_by_side(commands, rounds):
    """The median time and the peak memory of each command, run in turn."""
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    return {
        name: Cost(
            statistics.median(each[name].seconds for each in runs),
            max(each[name].gigabytes for each in runs),
            runs[0][name].output,
        )
        for name in commands
    }


def show(costs, *baselines):
    from tabulate import tabulate

    rows = [
        [name, cost.seconds, cost.gigabytes, *(cost.seconds / costs[b].seconds for b in baselines)]
        for name, cost in costs.items()
    ]
    headers = ["", "Seconds", "GB", *(f"/ {baseline}" for baseline in baselines)]
    print(tabulate(rows, headers, "github", floatfmt=".2f"), end="\n\n", flush=True)
