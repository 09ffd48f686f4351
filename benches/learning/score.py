#!/usr/bin/env python3
"""Measure how much of the way to the best fixed values Evolve's search goes, with default settings.

Each problem has a field `loss`. Its mean over the second half of a run is taken with evolution frozen, with evolution,
and with the values that `ws fit` finds for that very half.

Usage: score.py [--ws WS] [FOLDER...]
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

HERE = Path(__file__).resolve().parent
TICKS, SEEDS = 10_000, range(1, 6)


def ws(binary: Path, *arguments: object) -> str:
    return subprocess.run([binary, *map(str, arguments)], capture_output=True, encoding="utf-8", check=True).stdout


def searched_keys(binary: Path, problem: Path) -> list[str]:
    listing = re.search(r"^ +search (?:formula \d+|\S+) (.*)", ws(binary, "disasm", problem), re.MULTILINE)
    assert listing, f"{problem} has no search"
    return listing[1].split()


def late_loss(binary: Path, problem: Path, seed: int, *options: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "loss.jsonl"
        ws(binary, "run", problem, "--ticks", TICKS, "--seed", seed, "--watch", "loss", "--output", table, *options)
        rows = table.read_text(encoding="utf-8").splitlines()
    return mean(float(json.loads(row)["loss"]) for row in rows[TICKS // 2 :])


def best_loss(binary: Path, problem: Path, seed: int) -> float:
    varied = [f"--vary={key}" for key in searched_keys(binary, problem)]
    late = f"--minimise=2 * loss * (time.tick > {TICKS // 2})"
    options = ("--ticks", TICKS, "--seed", seed, "--runs", 1000, "--freeze-evolution", "--format=json")
    return float(json.loads(ws(binary, "fit", problem, *varied, late, *options))["loss"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ws", type=Path, default=HERE.parents[1] / "target" / "release" / "ws")
    parser.add_argument("folders", nargs="*", default=["tuning", "held-out"])
    given = parser.parse_args()
    print("| Problem | Frozen | Evolving | Best fixed | Closed | Worst seed, evolving ÷ frozen |")
    print("|---|--:|--:|--:|--:|--:|")
    for problem in (path for folder in given.folders for path in sorted((HERE / folder).glob("*.ws"))):
        frozen = [late_loss(given.ws, problem, seed, "--freeze-evolution") for seed in SEEDS]
        evolving = [late_loss(given.ws, problem, seed) for seed in SEEDS]
        start, end, best = mean(frozen), mean(evolving), mean(best_loss(given.ws, problem, seed) for seed in SEEDS)
        can_help = "Nothing can help" not in problem.read_text(encoding="utf-8")
        closed = f"{(start - end) / (start - best):.0%}" if can_help else ""
        worst = max(own / fixed for own, fixed in zip(evolving, frozen, strict=True))
        print(
            f"| {problem.parent.name}/{problem.stem} | {start:.4g} | {end:.4g} | {best:.4g} | {closed} | {worst:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
