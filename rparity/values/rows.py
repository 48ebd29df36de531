"""Parts of a data frame, taken without leaving R's representation."""

from collections.abc import Sequence

import numpy as np

from rparity.values.tree import Value, data_frame


def take_rows(table: Value, rows: np.ndarray) -> Value:
    columns = [
        column._replace(data=[column.data[row] for row in rows] if isinstance(column.data, list) else column.data[rows])
        for column in table.data
    ]
    row_names = table.row_names
    return data_frame(table.names or [], columns, [row_names[row] for row in rows] if row_names else len(rows))


def take_columns(table: Value, columns: Sequence[int]) -> Value:
    names = table.names or []
    return data_frame(
        [names[at] for at in columns], [table.data[at] for at in columns], table.row_names or table.row_count
    )
