import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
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
