"""Tables to and from the lists of named arrays that the native half works with."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


class ArrowTable(Protocol):
    """A table of pyarrow, Polars, DuckDB or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Table = pd.DataFrame | ArrowTable | Mapping[str, ArrayLike] | str | os.PathLike[str]

# Numbers, or words and each cell's place among them.
Floats = NDArray[np.float64] | NDArray[np.float32]
Array = Floats | NDArray[np.int64] | tuple[list[str], NDArray[np.int64]]
Arrays = list[tuple[str, Array]]

# A file's path, or a name with a file's bytes or with arrays.
NativeTable = str | tuple[str, bytes] | tuple[str, Arrays]


def to_native(name: str, table: Table, reads: Callable[[list[str]], list[bool]] | None = None) -> NativeTable:
    """`reads` tells which columns will be read, since the others are not worth spelling out."""
    if isinstance(table, str | os.PathLike):
        return os.fspath(table)
    frame = _as_frame(table)
    names = [str(column) for column in frame.columns]
    needed = reads(names) if reads else [True] * len(names)
    arrays = [_array(cells, is_needed) for (_, cells), is_needed in zip(frame.items(), needed, strict=True)]
    return name, list(zip(names, arrays, strict=True))


def _as_frame(table: object) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        levels = [level for level in table.index.names if level is not None and level not in table.columns]
        return table.reset_index(levels) if levels else table
    if isinstance(table, Mapping):
        return pd.DataFrame({name: _whole(cells) for name, cells in table.items()}, copy=False)
    if hasattr(table, "__arrow_c_stream__"):
        import pyarrow

        return _as_frame(pyarrow.table(table).to_pandas(split_blocks=True, integer_object_nulls=True))
    raise TypeError(f"a table is a DataFrame, an Arrow table, a dict of columns or a path, not {type(table).__name__}")


def _whole(cells: Any) -> Any:
    """Keeps pandas from making floats of whole numbers with gaps among them."""
    is_gappy = isinstance(cells, list | tuple) and any(cell is None for cell in cells)
    return pd.array(cells) if is_gappy else cells


def floats(cells: ArrayLike) -> Floats:
    """What is masked or null becomes NaN. Floats of 32 bits stay so, to be widened as decimals."""
    dtype = getattr(cells, "dtype", None)
    is_narrow = getattr(dtype, "kind", None) == "f" and getattr(dtype, "itemsize", 8) <= 4
    width = np.float32 if is_narrow else np.float64
    if isinstance(cells, pd.Series | pd.api.extensions.ExtensionArray):
        cells = cells.to_numpy(width, na_value=np.nan)
    array: NDArray[Any] = np.ma.asarray(cells, dtype=width).filled(np.nan)
    return array


def _array(cells: "pd.Series[Any]", is_needed: bool) -> Array:
    if isinstance(cells.dtype, np.dtype) and np.can_cast(cells.dtype, np.int64):
        return cells.to_numpy(np.int64)
    # A float would not tell one long id from the next.
    if cells.dtype.kind in "bf" or (cells.dtype.kind in "iu" and not (cells.astype("float64").abs() >= 2**53).any()):
        return floats(cells)
    if not is_needed:
        return np.zeros(len(cells))
    codes, words = pd.factorize(cells)
    return list(words.astype(str)), codes.astype(np.int64, copy=False)


def to_frame(arrays: Arrays) -> pd.DataFrame:
    cells = [
        np.array([*array[0], None], dtype=object)[array[1]] if isinstance(array, tuple) else array
        for _, array in arrays
    ]
    frame = pd.DataFrame(dict(enumerate(cells)), copy=False)
    frame.columns = pd.Index([name for name, _ in arrays])
    return frame
