#!/usr/bin/env python3
"""Time `ws` beside a hand-written kernel and fuzzylite, having checked that all compute the same values.

Usage: run.py [WS]

It needs a C++ compiler, and fuzzylite 6 (Debian's libfuzzylite-dev).
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
WS = sys.argv[1] if len(sys.argv) > 1 else HERE.parent.parent / "target" / "release" / "ws"
SIZES = (1_000, 100_000)
# Its time to load grows with the square of the size.
MOST_FOR_FUZZYLITE = 10_000
TICKS, CHECKED_TICKS = 200, 30


def output(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True).stdout


def compare(rivals: Path, rules: int, folder: Path) -> list[float]:
    options = ["--rules", rules, "--ticks", TICKS, "--threads", 1, "--keep", folder, "--json"]
    ours = json.loads(output(WS, "bench", "--generate", "flat", *options))["ns_per_evaluation"]
    program, history = next(folder.glob("*.ws")), folder / "history.csv"
    output(WS, "run", program, "--ticks", CHECKED_TICKS, "--output", history)
    engines = ["native", "fuzzylite"] if rules <= MOST_FOR_FUZZYLITE else ["native"]
    return [ours, *(float(output(rivals, engine, program, history, TICKS)) for engine in engines)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rivals = Path(scratch) / "rivals"
        output(
            "c++", "-std=c++17", "-O3", "-march=native", "-ffast-math", HERE / "rivals.cpp", "-lfuzzylite", "-o", rivals
        )
        rows = {rules: compare(rivals, rules, Path(scratch) / str(rules)) for rules in SIZES}
    print("| ns a rule | `ws` | native kernel | fuzzylite |\n|---|--:|--:|--:|")
    for rules, costs in rows.items():
        print(f"| {rules:,} rules |", *(f"{ns:.2f} |" for ns in costs))


if __name__ == "__main__":
    main()
