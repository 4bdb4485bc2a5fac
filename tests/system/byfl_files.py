"""Reads and writes .byfl files, by the format's description alone."""
import io
import struct

from harness import ROOT

SAMPLES = ROOT / "tests" / "samples" / "byfl"
COUNT, STRING, FLAG = 1, 2, 3


def string(text):
    data = text if isinstance(text, bytes) else text.encode()
    return struct.pack(">H", len(data)) + data


def type_of(value):
    return FLAG if isinstance(value, bool) else COUNT if isinstance(value, int) else STRING


def value_bytes(value):
    kind = type_of(value)
    return string(value) if kind == STRING else struct.pack(">Q" if kind == COUNT else "?", value)


def rows_table(name, columns, rows):
    """Columns are (type, name)."""
    return (b"\1" + string(name) + b"".join(bytes([kind]) + string(key) for kind, key in columns)
            + b"\0" + b"".join(b"\1" + b"".join(map(value_bytes, row)) for row in rows) + b"\0")


def keys_table(name, pairs):
    return b"\2" + string(name) + b"".join(
        bytes([type_of(value)]) + string(key) + value_bytes(value) for key, value in pairs) + b"\0"


def whole(*tables):
    return b"BYFLBIN" + b"".join(tables) + b"\0"


class Table(list):
    """Rows, as dictionaries."""

    def __init__(self, name, is_keys):
        super().__init__()
        self.name, self.is_keys, self.columns = name, is_keys, []

    def where(self, column, value):
        (row,) = [row for row in self if row[column] == value]
        return row

    def function(self, name):
        return self.where("Mangled function name", name)

    def values(self, *columns):
        return [tuple(row[column] for column in columns) for row in self]


class Tables(list):
    def __init__(self, path):
        super().__init__()
        self.file = io.BytesIO(path.read_bytes())
        assert self.file.read(7) == b"BYFLBIN"
        while layout := self.number(1):
            self.append(self.read_table(layout == 2))
        assert self.file.read() == b""

    def number(self, size):
        data = self.file.read(size)
        assert len(data) == size
        return int.from_bytes(data, "big")

    def read(self, kind):
        if kind == STRING:
            return self.file.read(self.number(2)).decode()
        return self.number(8) if kind == COUNT else bool(self.number(1))

    def read_table(self, is_keys):
        table, keys = Table(self.read(STRING), is_keys), {}
        while kind := self.number(1):
            table.columns.append((kind, name := self.read(STRING)))
            if is_keys:
                keys[name] = self.read(kind)
        if is_keys:
            table.append(keys)
        while not is_keys and self.number(1):
            table.append({name: self.read(kind) for kind, name in table.columns})
        return table

    @property
    def names(self):
        return [table.name for table in self]

    def table(self, name):
        """The last of that name, which is the whole program's."""
        return [table for table in self if table.name == name][-1]

    def keys(self, name):
        return self.table(name)[0]
