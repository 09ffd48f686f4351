#!/usr/bin/env python3
"""Time `ws run` from table to table, and watch its memory at ten times the rows. Linux only.

Usage: tables.py [WS]. It needs NumPy and pyarrow.
"""

import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

WS = sys.argv[1] if len(sys.argv) > 1 else str(Path(__file__).resolve().parent.parent / "target" / "release" / "ws")
ROWS = 1_000_000
FRIDGES = 10_000
FLEET = f"""State fridge ×0~{FRIDGES} [temperature[-30, 30]]
When[sustain=10] temperature > 8: emerge too_warm
"""
ROOM = """State room [temperature[-50, 50], co2[0, 5000], occupied, fan = 0]
When co2 > 1200 and occupied > 0.5:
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
    with subprocess.Popen(
        [WS, "run", "program.ws", "--input", "in", *options],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as child:
        while child.poll() is None:
            status = Path(f"/proc/{child.pid}/status").read_text(encoding="utf-8").splitlines()
            peak = next((int(line.split()[1]) for line in status if line.startswith("VmHWM:")), peak)
            time.sleep(0.005)
    if child.returncode != 0:
        sys.exit(f"ws run {' '.join(options)} exited {child.returncode}")
    return time.perf_counter() - started, peak


def measure(name: str, program: str, write: Callable[[Path], object], rows: int, options: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "program.ws").write_text(program, encoding="utf-8")
        write(folder / "in")
        seconds, peak = min(run(folder, options.split()) for _ in range(3 if rows <= ROWS else 2))
        print(f"{name:<36}{rows:>12,} rows{rows / seconds:>12,.0f} rows/s{peak / 1024:>7.1f} MB", flush=True)


def text(header: str, row: Callable[[int], str], repeats: int = 1) -> Callable[[Path], object]:
    return lambda path: path.write_text(header + "".join(map(row, range(ROWS))) * repeats, encoding="utf-8")


def fleet(rows: int, is_sorted: bool) -> Callable[[Path], object]:
    """A reading of each of 10,000 fridges for each minute, by time or else one fridge after another."""
    numbers = np.arange(rows)
    minute, fridge = np.divmod(numbers, FRIDGES) if is_sorted else np.divmod(numbers, rows // FRIDGES)[::-1]
    columns = {
        "time": np.datetime64("2024-01-01T00:00:00") + minute * 60,
        "id": pa.DictionaryArray.from_arrays(fridge, [f"FR-{row:05}" for row in range(FRIDGES)]).cast(pa.string()),
        "temperature": np.round(4 + 2 * np.sin(minute / 97 + fridge), 2),
    }
    return lambda path: pq.write_table(pa.table(columns), path)


def keyed(path: Path) -> None:
    keys = ",".join(f'"car[{row}].speed":{row % 90}' for row in range(ROWS))
    path.write_text(f"{{{keys}}}\n", encoding="utf-8")


if __name__ == "__main__":
    NAMES = "temperature,co2,occupied\n"
    for repeats in (1, 10):
        measure("CSV to CSV", ROOM, text(NAMES, csv_row, repeats), repeats * ROWS, "--output out.csv")
    measure("CSV to CSV, with --time", ROOM, text(f"time,{NAMES}", timed_row), ROWS, "--time time --output out.csv")
    measure("JSON Lines to JSON Lines", ROOM, text("", json_row), ROWS, "--output out.jsonl")
    for is_sorted in (True, False):
        for rows in (2 * ROWS, 20 * ROWS):
            name = f"Parquet, long form, {'sorted' if is_sorted else 'unsorted'}"
            measure(name, FLEET, fleet(rows, is_sorted), rows, "--time time --tick 1m")
    measure("JSON Lines, a key for each instance", f"State car ×{ROWS} [speed[0,120]]", keyed, ROWS, "--output out.csv")
