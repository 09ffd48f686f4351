#!/usr/bin/env python3
"""Time `ws` beside fuzzylite, having checked that both compute the same values.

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
# The time that fuzzylite takes to load grows with the square of this.
RULES = 1_000
TICKS, CHECKED_TICKS = 200, 30


def output(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rival, history = folder / "fuzzy", folder / "history.csv"
        output("c++", "-std=c++17", "-O3", "-march=native", HERE / "main.cpp", "-lfuzzylite", "-o", rival)
        options = ["--rules", RULES, "--ticks", TICKS, "--threads", 1, "--keep", folder, "--json"]
        ours = json.loads(output(WS, "bench", "--generate", "flat", *options))["ns_per_evaluation"]
        program = next(folder.glob("*.ws"))
        output(WS, "run", program, "--ticks", CHECKED_TICKS, "--output", history)
        theirs = float(output(rival, program, history, TICKS))
    print(f"ns a rule, of {RULES:,}: ws {ours:.2f}, fuzzylite {theirs:.2f}")


if __name__ == "__main__":
    main()
