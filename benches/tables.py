#!/usr/bin/env python3
"""Time `ws run` from table to table, and watch its memory at ten times the rows. Linux only.

Usage: tables.py [WS]
"""

import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

WS = sys.argv[1] if len(sys.argv) > 1 else str(Path(__file__).resolve().parent.parent / "target" / "release" / "ws")
ROWS = 1_000_000
PROGRAM = """State room [temperature[-50, 50], co2[0, 5000], occupied, fan = 0]
When co2 > 1200 & occupied > 0.5:
    emerge stuffy
    raise fan 0.1
else:
    lower fan 0.1
"""


def readings(row: int) -> tuple[str, str, int]:
    return f"{20 + 5 * math.sin(row / 97):.2f}", f"{1000 + 400 * math.sin(row / 9001):.1f}", row // 7000 % 2


def csv_row(row: int) -> str:
    return "{},{},{}\n".format(*readings(row))


def timed_row(row: int) -> str:
    return f"{datetime(2024, 1, 1) + timedelta(seconds=row)},{csv_row(row)}"


def json_row(row: int) -> str:
    return '{{"temperature":{},"co2":{},"occupied":{}}}\n'.format(*readings(row))


def run(folder: Path, options: list[str]) -> tuple[float, int]:
    """Seconds and peak kilobytes. The figure of `wait4` would include this script's own memory."""
    started, peak = time.perf_counter(), 0
    with subprocess.Popen([WS, "run", "room.ws", *options], cwd=folder, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            status = Path(f"/proc/{child.pid}/status").read_text(encoding="utf-8").splitlines()
            peak = next((int(line.split()[1]) for line in status if line.startswith("VmHWM:")), peak)
            time.sleep(0.005)
    if child.returncode != 0:
        sys.exit(f"ws run {' '.join(options)} exited {child.returncode}")
    return time.perf_counter() - started, peak


def measure(
    name: str, header: str, row: Callable[[int], str], options: list[str], repeats: tuple[int, ...] = (1,)
) -> None:
    body = "".join(map(row, range(ROWS))).encode()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "room.ws").write_text(PROGRAM, encoding="utf-8")
        for times in repeats:
            (folder / "in").write_bytes(header.encode() + body * times)
            seconds, peak = min(run(folder, ["--input", "in", *options]) for _ in range(max(3 // times, 1)))
            print(f"{name:<28}{times * ROWS:>12,} rows{times * ROWS / seconds:>12,.0f} rows/s{peak / 1024:>7.1f} MB")


if __name__ == "__main__":
    NAMES = "temperature,co2,occupied\n"
    measure("CSV to CSV", NAMES, csv_row, ["--output", "out.csv"], (1, 10))
    measure("CSV to CSV, with --time", f"time,{NAMES}", timed_row, ["--time", "time", "--output", "out.csv"])
    measure("JSON Lines to JSON Lines", "", json_row, ["--output", "out.jsonl"])
