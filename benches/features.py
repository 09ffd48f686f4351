#!/usr/bin/env python3
"""Time what each feature adds to a plain rule, through the command line and on one thread.

Usage: features.py [WS] [kinds] [patches] [instances] [start]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WS = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "target" / "release" / "ws")
KINDS = "flat events timers derived delays links trends deviations trial mixed population quiet".split()
SLOTS = {"threshold": 0.65, "weight[1]": 0.4, "constant[1]": 0.5, "reference[1]": 0.03, "amount[1]": 0.05, "enabled": 0}
SMALL, LARGE, HUGE = 1_000, 100_000, 1_000_000


def ws(*words: object) -> str:
    return subprocess.run([WS, *map(str, words)], check=True, capture_output=True, encoding="utf-8").stdout


def cost(*words: object, ticks: int = 100) -> float:
    """Nanoseconds for each rule and instance, in the median Tick."""
    return float(json.loads(ws("bench", *words, "--ticks", ticks, "--threads", 1, "--json"))["ns_per_evaluation"])


def kinds() -> None:
    print(f"| Kind | ns a rule, of {SMALL:,} | × flat | ns a rule, of {LARGE:,} | × flat |\n|---|--:|--:|--:|--:|")
    plain: dict[int, float] = {}
    for kind in KINDS:
        costs = {
            rules: cost("--generate", kind, "--rules", rules, ticks=10_000_000 // rules) for rules in (SMALL, LARGE)
        }
        plain = plain or costs
        print(f"| `{kind}` |", *(f"{ns:.2f} | {ns / plain[rules]:.2f} |" for rules, ns in costs.items()), flush=True)


def patched_ratios(rules: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        cost("--generate", "flat", "--rules", rules, "--keep", folder, ticks=1)
        image = Path(folder) / "flat.wsb"
        ws("build", next(Path(folder).glob("*.ws")), "-o", image)
        keys = [word for word in ws("params", image, ".enabled").split() if word.endswith(".enabled")]
        names = [key.removesuffix(".enabled") for key in keys[::100]]
        assert len(names) == rules // 100
        patches = [[f"--set={name}.{slot}={value}" for name in names] for slot, value in SLOTS.items()]
        return [statistics.median(cost(image, *patch) / cost(image) for _ in range(5)) for patch in patches]


def patches() -> None:
    print(f"| Slot, patched in 1% of the rules | Tick, × unpatched, of {LARGE:,} | of {HUGE:,} |\n|---|--:|--:|")
    for slot, large, huge in zip(SLOTS, patched_ratios(LARGE), patched_ratios(HUGE), strict=True):
        print(f"| `{slot}` | {large:.2f} | {huge:.2f} |")


def instances() -> None:
    print("| Instances, with 20 rules each | ns an instance |\n|---|--:|")
    for count in (100_000, 1_000_000, 10_000_000):
        print(
            f"| {count:,} | {20 * cost('--generate', 'population', '--rules', 20 * count, ticks=20):.2f} |", flush=True
        )


def start() -> None:
    def once() -> float:
        started = time.perf_counter()
        ws("run", ROOT / "examples" / "forest-fire.ws", "--ticks", 1)
        return time.perf_counter() - started

    print(
        f"`ws run examples/forest-fire.ws --ticks 1` takes {1e3 * statistics.median(once() for _ in range(50)):.1f} ms."
    )


if __name__ == "__main__":
    for part in (kinds, patches, instances, start):
        if not sys.argv[2:] or part.__name__ in sys.argv[2:]:
            part()
            print()
