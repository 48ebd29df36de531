"""Reading one value from its origin: a file, an R expression, or memory."""

from collections.abc import Callable

import numpy as np

from rparity.errors import RparityError
from rparity.pair.sources import Argument, Origin
from rparity.sides.side import Side
from rparity.values.arguments import argument_from_python
from rparity.values.calls import DATA, encode_call
from rparity.values.from_python import from_python
from rparity.values.tree import NULL, Value, integers, stand_in, text
from rparity.values.wire import decode, encode
from rparity.worker.protocol import Task

_R_FORMATS = {".rds": "rds", ".rdata": "rdata", ".rda": "rdata"}


def is_read_by_r(origin: Origin) -> bool:
    return bool(origin.r or (origin.file and origin.file.suffix.lower() in _R_FORMATS))


def read_argument(argument: Argument, reader: Callable[[], Side], seed: int) -> Value:
    suffix = argument.file.suffix.lower() if argument.file else ""
    if argument.in_memory:
        value = decode(argument.in_memory)
    elif is_read_by_r(argument):
        value = _read_by_r(argument, reader(), seed)
    elif suffix in (".npy", ".mtx"):
        value = _read_array(argument, suffix)
    else:
        value = _read_table(argument)
    return _in_form(value, argument.form) if argument.form and value.is_table else value


def read_arguments(source: Origin, reader: Callable[[], Side], seed: int) -> dict[str, Value]:
    """A table is the argument `data`. R may also give a named list of arguments."""
    if is_read_by_r(source):
        found = _read_by_r(source, reader(), seed)
        return dict(zip(found.names or (), found.data, strict=True))
    if source.in_memory:
        return {DATA: decode(source.in_memory, unpack_text=False)}
    return {DATA: _read_table(source)} if source.file else {}


def _read_table(origin: Origin) -> Value:
    # Imports pandas, which a simulated study does without.
    from rparity.inputs.tables.reading import read_table

    assert origin.file
    return read_table(origin.file, origin)


def _read_array(argument: Argument, suffix: str) -> Value:
    assert argument.file
    try:
        if suffix == ".npy":
            array = np.load(argument.file, allow_pickle=False)
        else:
            from scipy import io, sparse

            array = io.mmread(argument.file)
            array = sparse.csc_array(array) if sparse.issparse(array) else array
    except (ValueError, EOFError, OSError) as error:
        raise RparityError(f"it is not a readable {suffix} file ({error}). Save it again, with numbers only") from error
    return argument_from_python(array)


def _read_by_r(origin: Origin, reader: Side, seed: int) -> Value:
    import tzlocal

    request = {
        "format": _R_FORMATS[origin.file.suffix.lower()] if origin.file else "expression",
        "source": str(origin.file or origin.r),
        "object": origin.table,
        "zone": tzlocal.get_localzone_name() or "UTC",
        "is_argument": isinstance(origin, Argument),
    }
    (outcome,) = reader.run([Task(encode_call({}), encode(from_python(request)), seed)])
    if outcome.fault:
        raise RparityError(f"R could not read it: {outcome.fault.message}")
    return decode(outcome.result or b"")


def _in_form(table: Value, form: str) -> Value:
    columns, rows = table.data, table.row_names
    if form == "vector":
        if len(columns) != 1:
            raise RparityError(f"it has {len(columns)} columns, and a vector needs one. Leave out ':vector'")
        vector = columns[0]._replace(attributes={**columns[0].attributes, **({"names": text(rows)} if rows else {})})
        return stand_in(vector, "array") if table.row_count == 1 else vector
    kinds = {column.kind for column in columns}
    if any(column.classes for column in columns) or (len(kinds) > 1 and "text" in kinds):
        raise RparityError("a matrix needs columns of one type, such as numbers. Leave out ':matrix'")
    if kinds == {"text"}:
        cells = text([cell for column in columns for cell in column.data])
    else:
        numbers = [column.data if len(kinds) == 1 else column.as_doubles() for column in columns]
        cells = Value(kinds.pop() if len(kinds) == 1 else "double", np.concatenate(numbers))
    labels = Value("list", [text(rows) if rows else NULL, table.attributes["names"]])
    return cells._replace(attributes={"dim": integers([table.row_count, len(columns)]), "dimnames": labels})
