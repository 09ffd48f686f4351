#!/usr/bin/env python3
"""Time `ws bench` beside baseline.c on one workload, in alternation. The last word printed is the speed ratio."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import workloads

HERE = Path(__file__).parent
CACHE = Path(tempfile.gettempdir()) / "ws-workloads"
ROUNDS = 5


def output(*command: object, **environment: str) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | environment).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ws")
    parser.add_argument("kind", choices=("flat", "quiet", "decision", "mixed", "population"))
    parser.add_argument("size", type=int)
    parser.add_argument("--threads", type=int, default=1, help="the baseline gets its best of 1 and this many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--wide", action="store_true", help="both sides compute in 64-bit floats")
    args = parser.parse_args()

    folder = CACHE / f"{args.kind}-{args.size}-{args.seed}"
    if not (folder / "table.bin").exists():
        workloads.write(args.kind, args.size, folder, args.seed)
    baseline, image = CACHE / "baseline", folder / "program.wsb"
    width, source = ["-DWIDE"] * args.wide, folder / "program.ws"
    flags = ("-O3", "-march=native", "-ffast-math", "-funroll-loops", "-fopenmp", *width)
    output("cc", *flags, HERE / "baseline.c", "-o", baseline, "-lm")
    if args.wide:
        source = folder / "wide.ws"
        source.write_bytes(b"Settings [precision = 64]\n" + (folder / "program.ws").read_bytes())
    output(args.ws, "build", source, "-o", image)
    ticks = 100 if args.size >= 500_000 else workloads.QUIET_TICKS
    feed = ["--input", folder / "input.jsonl"] if args.kind in ("quiet", "decision") else []

    pairs = []
    for _ in range(ROUNDS):
        runs = [
            output(baseline, folder / "table.bin", ticks, OMP_NUM_THREADS=str(n)).split() for n in {1, args.threads}
        ]
        report = json.loads(
            output(args.ws, "bench", image, "--ticks", ticks, "--threads", args.threads, "--json", *feed)
        )
        pairs.append((min(float(run[0]) for run in runs), report["tick_ns_median"]))
        # Rounding makes the two worlds drift apart, so they agree only statistically.
        fired = int(runs[0][2])
        if (
            args.kind in ("flat", "population")
            and abs(report["fired_last_tick"] - fired) > 0.02 * fired + 3 * fired**0.5
        ):
            sys.exit(f"different work: ws fired {report['fired_last_tick']} rules on the last Tick, C fired {fired}")
    evaluations = args.size * (workloads.POPULATION_RULES if args.kind == "population" else 1)
    theirs, ours = (statistics.median(side) / evaluations for side in zip(*pairs, strict=True))
    ratio = statistics.median(a / b for a, b in pairs)
    label = f"{args.kind} {args.size}" + " wide" * args.wide
    print(f"{label}, {args.threads} thread(s): ws {ours:.2f} ns/rule, C {theirs:.2f} ns/rule, ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
