#!/usr/bin/env python3
"""Time a million-row DataFrame through the Python package, against the same columns through the Rust library.

Usage: frames.py [FRAME]    FRAME is the release build of benches/examples/frame.rs
"""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import worldscript as ws
from tables import ROOM, ROWS, readings

FRAME = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "target/release/examples/frame"
ROUNDS = 9


def in_python(program: ws.Program, table: pd.DataFrame) -> tuple[float, float]:
    started = time.perf_counter()
    result = ws.World(program).run(table).table
    return time.perf_counter() - started, result.iloc[:, -1].sum()


def in_rust(files: list[Path]) -> tuple[float, float]:
    seconds, total = subprocess.run([FRAME, *files], check=True, capture_output=True).stdout.split()
    return float(seconds), float(total)


def main(folder: Path) -> None:
    cells = np.fromiter((float(cell) for row in range(ROWS) for cell in readings(row)), float).reshape(ROWS, -1)
    table = pd.DataFrame(cells, columns=["temperature", "co2", "occupied"], copy=True)
    files = [folder / "room.ws", *(folder / f"{name}.f64" for name in table.columns)]
    files[0].write_text(ROOM)
    for name, file in zip(table.columns, files[1:], strict=True):
        table[name].to_numpy().tofile(file)

    program = ws.compile(ROOM)
    python, rust = zip(*((in_python(program, table), in_rust(files)) for _ in range(ROUNDS)), strict=True)
    if not math.isclose(python[0][1], rust[0][1]):
        sys.exit(f"the results differ: {python[0][1]} and {rust[0][1]}")
    ours, theirs = (median(seconds for seconds, _ in rounds) for rounds in (python, rust))
    print(f"Python {ours * 1e3:.0f} ms, Rust {theirs * 1e3:.0f} ms, ratio {ours / theirs:.2f} (medians of {ROUNDS})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
