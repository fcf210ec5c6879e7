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
    cores: float  # that it kept busy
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
    seconds = time.perf_counter() - start
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return Cost(seconds, gigabytes, (usage.ru_utime + usage.ru_stime) / seconds, output)


def side_by_side(commands, rounds):
    """The median time and the peak memory of each command, run in turn."""
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    return {
        name: Cost(
            statistics.median(each[name].seconds for each in runs),
            max(each[name].gigabytes for each in runs),
            statistics.median(each[name].cores for each in runs),
            runs[0][name].output,
        )
        for name in commands
    }


def show(costs, *baselines):
    from tabulate import tabulate

    def row(name, cost):
        ratios = (cost.seconds / costs[baseline].seconds for baseline in baselines)
        return [name, cost.seconds, cost.gigabytes, cost.cores, *ratios]

    rows = [row(*each) for each in costs.items()]
    headers = ["", "Seconds", "GB", "Cores", *(f"/ {baseline}" for baseline in baselines)]
    print(tabulate(rows, headers, "github", floatfmt=".2f"), end="\n\n", flush=True)
