import io
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import worldscript as ws


def test_a_run_is_that_of_the_command_line(command, tank, levels):
    with open("patches.jsonl", "w") as file:
        json.dump({"tick": 90, "set": {"满.常数[1]": 17}}, file)
    written = command("run tank.ws -i levels.csv -w 水位,将满 --patch patches.jsonl --events events.jsonl -o -")
    patches = {90: {"满.常数[1]": np.float32(17)}}
    result = ws.World(tank).run(levels, watch=["水位", "将满"], patches=patches, events=True, scores={"将满": "溢"})

    expected = pd.read_csv(io.BytesIO(written))
    pd.testing.assert_frame_equal(result.table, expected, check_dtype=False, check_exact=True)
    with open("events.jsonl", encoding="utf-8") as file:
        assert result.events == [json.loads(line) for line in file]
    assert (result.ticks, result.ending) == (200, "done")
    assert result.scores[0]["hits"] + result.scores[0]["misses"] == levels["溢"].sum()


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"水位": [13.5, np.nan, 2], 7: [[], {}, None]}),
        pd.DataFrame({"水位": pd.array([13.5, None, 2], dtype="Float32")}, index=[9, 3, 3]),
        pd.DataFrame({" 水位 (米)": ["13.5", None, "2 米"]}),
        pd.DataFrame({"水位": pd.Categorical([13.5, None, 2])}),
        pd.DataFrame({"水位": [2, 0, None, 0, 13.5]}).iloc[::-2],
        pd.DataFrame({"水位": [13.5, None, 2], "other": 1}).set_index("水位"),
        pa.table({"水位": pa.chunked_array([[13.5], [None, 2.0]])}),
        {"水位": [13.5, None, 2]},
        {"水位": np.array([(0, 13.5), (0, np.nan), (0, 2)], "u1,f8")["f1"]},
    ],
)
def test_every_form_of_a_table_gives_the_same(tank, table):
    result = ws.World(tank).run(table)
    assert result.to_arrow().to_pydict() == {"tick": [1, 2, 3], "水箱.水位": [13.5, 13.5, 2]}


def test_a_file_is_read_as_the_command_line_reads_it(tank, tmp_path):
    path = tmp_path / "水位.csv"
    path.write_bytes("深度;备注\r\n13,6;正常\r\n-200;缺测\r\n".encode("gbk"))
    reading = ws.Reading(map={"深度": "水位"}, missing=[-200])
    assert ws.World(tank).run(path, reading=reading).table["水箱.水位"].tolist() == [13.6, 13.6]


def test_an_index_of_times_places_rows_in_ticks(tank):
    times = pd.DatetimeIndex(["2024-01-01 00:10", "2024-01-01 00:50", "2024-01-01 02:05"], name="at")
    table = ws.World(tank).run(pd.DataFrame({"水位": [1, 2, 3]}, times), reading=ws.Reading(time="at", tick="1h")).table
    assert table["水箱.水位"].tolist() == [2, 2, 3]
    assert pd.to_datetime(table["time"]).dt.hour.tolist() == [0, 1, 2]


def test_a_population_goes_in_and_out_in_long_form(city):
    world = ws.World(city, instances={"car": pd.DataFrame({"id": ["甲", "乙"], "road": [1, 0], "speed": 60})})
    with pytest.warns(ws.WorldScriptWarning, match="overrides"):
        table = world.run({"tick": [1, 2, 2], "id": ["乙", "甲", "乙"], "speed": [70, 80, 90]}, watch="speed").table
    assert list(table) == ["tick", "id", "road", "speed"]
    assert table.values.tolist() == [[1, "甲", 1, 60], [1, "乙", 0, 70], [2, "甲", 1, 80], [2, "乙", 0, 90]]


def test_doubtful_cells_are_warned_of_and_a_misread_column_is_refused(tank):
    with pytest.warns(ws.WorldScriptWarning, match="first 99 on line 2") as warned:
        ws.World(tank).run({"水位": [1, 99, 2]})
    assert warned[0].filename == __file__
    with pytest.warns(ws.WorldScriptWarning, match="no rows"):
        assert ws.World(tank).run(pd.DataFrame({"水位": []})).table.shape == (0, 2)
    with pytest.raises(ws.WorldScriptError, match="not numbers"):
        ws.World(tank).run({"水位": ["高", "低", "高"]})
    with pytest.raises(TypeError, match="not list"):
        ws.World(tank).run([1, 2])
    with pytest.raises(TypeError, match="ticks"):
        ws.World(tank).run()


FLEET = "State probe ×0~9 [air[-1000,100]]\nWhen air > 5: emerge warm"


@pytest.mark.parametrize("kind", ["int64", "uint64", "Int64", "arrow"])
def test_long_ids_stay_apart(kind):
    ids = [2**62 + 1, 2**62 + 2] + ([None] if kind in ("Int64", "arrow") else [])
    columns = {"id": pd.array(ids, dtype="Int64" if kind == "arrow" else kind), "air": [1.0, 2.0, None][: len(ids)]}
    table = pa.table({"id": pa.array(ids), "air": columns["air"]}) if kind == "arrow" else pd.DataFrame(columns)
    result = ws.World(ws.compile(FLEET)).run(table, watch="air")
    assert result.table["id"].tolist() == [str(2**62 + 1), str(2**62 + 2)]


def test_a_narrow_float_is_the_decimal_that_it_prints_as():
    table = {"x": np.array([0.1, -999.9], dtype=np.float32)}
    result = ws.World(ws.compile("State x[0,9]")).run(table, reading=ws.Reading(missing={"x": [-999.9]}))
    assert result.table["x"].tolist() == [0.1, 0.1]


def test_masked_and_null_values_are_no_readings():
    world = ws.World(ws.compile("State p ×2 [x[0,9] = 1]"))
    for readings in (np.ma.array([2, 7], mask=[False, True]), pd.array([2, None], dtype="Float32"), [2, None]):
        world.feed_column("x", readings)
        world.step()
        assert world.column("x").tolist() == [2, 1]


def test_each_instance_is_scored_in_runs_and_sweeps():
    table = {"serial": ["a", "b"], "air": [9, 1], "broken": [False, True]}
    options = {"scores": {"warm": "broken"}, "reading": ws.Reading(id="serial")}
    world = ws.World(ws.compile(FLEET))
    assert world.run(table, **options).scores[0]["accuracy"] == 0
    assert ws.sweep(world.program, table, vary={"warm.constant": [0, 5]}, **options)["warm.hits"].tolist() == [1, 0]
    world.remove("probe", "a")
    assert world.column("air").tolist() == [1]


@pytest.mark.parametrize("compression", ["snappy", "zstd", "gzip", "lz4"])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_parquet_of_another_library_is_read_with_its_types(tmp_path, compression, unit):
    columns = {
        "time": pa.array(pd.to_datetime(["2025-06-01 09:00", "2025-06-01 08:00"]), pa.timestamp(unit, "UTC")),
        "id": pa.array([2**63 + 1] * 2, pa.uint64()),
        "a": pa.array([None, 0.1], pa.float32()),
        "b": pa.array([Decimal("-1.25"), Decimal("2.50")], pa.decimal128(20, 2)),
        "c": pa.array(["on", "off"]).dictionary_encode(),
        "probe": pa.array([{"d": 3}, None]),
        "unused": pa.array([[1], [2, 3]]),
    }
    pq.write_table(pa.table(columns), tmp_path / "in", compression=compression, row_group_size=1)
    world = ws.World(ws.compile("State probe ×0~9 [a[-9,9], b[-9,9], c, d[0,9] = 0]"))
    table = world.run(tmp_path / "in", watch="probe", reading=ws.Reading(time="time", tick="1h")).table
    assert table.values.tolist() == [
        [1, "2025-06-01 08:00:00+00:00", str(2**63 + 1), 0.1, 2.5, 0, 0],
        [2, "2025-06-01 09:00:00+00:00", str(2**63 + 1), 0.1, -1.25, 1, 3],
    ]
