import os
import subprocess

import numpy as np
import pandas as pd
import pytest
import worldscript as ws

os.environ["WS_LANG"] = "en"

TANK = "State 水箱 [水位:米[0,20]=5 (Δmax=1)]\nWhen[满, 参考范围=0.1] 水位 > 15: 涌现 将满\n"

CITY = """State road ×2 [limit[0,120] = 60]
State car ×4 属于 road [speed[0,120] = [30,50] (Δmax=1)]
When[slow] car.speed < 45: raise car.speed 0.001
"""


@pytest.fixture
def tank():
    return ws.compile(TANK)


@pytest.fixture
def city():
    return ws.compile(CITY)


@pytest.fixture
def levels():
    level = np.round(12 + 6 * np.sin(np.arange(200) / 9), 2)
    return pd.DataFrame({"水位": level, "溢": level > 16})


@pytest.fixture
def command(tmp_path, monkeypatch, levels):
    """Runs `ws` in a folder with tank.ws, city.ws and levels.csv."""
    if "WS" not in os.environ:
        pytest.skip("WS does not name the ws binary")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tank.ws").write_text(TANK, encoding="utf-8")
    (tmp_path / "city.ws").write_text(CITY, encoding="utf-8")
    levels.to_csv("levels.csv", index=False)
    return lambda line: subprocess.run([os.environ["WS"], *line.split()], check=True, capture_output=True).stdout
