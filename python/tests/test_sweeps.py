import io
import json
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import worldscript as ws
from distributed import Client, LocalCluster

# Generous, for a machine that is busy with other work.
PATIENCE = 120


def test_a_sweep_is_that_of_the_command_line(command, tank, levels):
    written = command(
        "sweep tank.ws -i levels.csv --vary 满.常数[1]=12:18 --vary 满.阈值=0.3,0.6 --samples 9 --score 将满=溢"
    )
    vary, told = {"满.常数[1]": ws.Between(12, 18), "满.阈值": np.array([0.3, 0.6])}, []
    table = ws.sweep(tank, levels, vary=vary, samples=9, scores={"将满": "溢"}, progress=lambda *at: told.append(at))
    expected = pd.read_csv(io.BytesIO(written))
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, check_exact=True)
    assert told[-1] == (9, 9)


def test_a_row_can_be_run_again(city):
    table = ws.sweep(city, ticks=40, vary={"slow.constant[1]": "40:50:5"}, seeds=2, seed=10, watch="car.speed")
    assert table["seed"].tolist() == [10, 11, 12, 13, 14, 15]
    for row in table.to_dict("records"):
        world = ws.World(city, seed=row["seed"])
        world.patch({"slow.constant[1]": row["slow.constant[1]"]})
        world.step(40)
        assert world.column("car.speed").mean() == pytest.approx(row["mean(car.speed)"], abs=2e-4)


@contextmanager
def worker(address, folder):
    """With no nanny, so that one which is killed stays dead."""
    options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", folder]
    options += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen([sys.executable, "-m", "distributed.cli.dask_worker", address, *options]) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_cluster_gives_the_local_table_even_if_a_worker_is_killed(city, tmp_path):
    limits = tmp_path / "limits.csv"
    pd.DataFrame({"road[0].limit": np.arange(300) % 100}).to_csv(limits, index=False)
    design = {
        "vary": {"slow.constant[1]": ws.Between(30, 60)},
        "samples": 30,
        "seeds": 2,
        "instances": {"car": {"road": [0, 1, 1] * 20}},
        "watch": ["car.speed", "road[0].limit"],
    }
    local = ws.sweep(city, limits, **design)
    assert local["mean(car.speed)"].nunique() > 50

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as scheduler,
        Client(scheduler, timeout=PATIENCE) as client,
        worker(scheduler.scheduler_address, tmp_path) as doomed,
        worker(scheduler.scheduler_address, tmp_path),
    ):
        client.wait_for_workers(2, timeout=PATIENCE)
        pd.testing.assert_frame_equal(ws.sweep(city, limits, client=client, **design), local, check_exact=True)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        killed_at = []

        def kill(finished, runs):
            if finished >= 3 and not killed_at:
                doomed.kill()
                killed_at.append(finished)

        table = ws.sweep(city, limits, client=client, progress=kill, **design)
        pd.testing.assert_frame_equal(table, local, check_exact=True)
        assert killed_at[0] < len(local) and len(client.nthreads()) == 1

        with pytest.raises(ws.WorldScriptError, match="not numbers") as raised:
            ws.sweep(city, {"road[0].limit": ["a", "b", "c"]}, seeds=3, client=client)
        assert raised.value.kind == "input"


def test_a_fit_is_that_of_the_command(command, levels, tank):
    fitted = ws.fit(tank, levels, vary={"满.常数[1]": (10, 20)}, scores={"将满": "溢"}, holdout=0.25, report="fit.html")
    line = "fit tank.ws -i levels.csv --vary 满.常数[1]=10:20 --score 将满=溢 --holdout 0.25 --format json"
    assert asdict(fitted) == json.loads(command(line))
    assert fitted.loss == 0 < fitted.start_loss
    assert "plot series" in Path("fit.html").read_text(encoding="utf-8")
