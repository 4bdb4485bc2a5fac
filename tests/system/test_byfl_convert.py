"""sonde report on a .byfl file."""
import contextlib
import json
import sqlite3

import pytest

from byfl_files import COUNT, FLAG, SAMPLES, STRING, Tables, keys_table, rows_table, whole

SAMPLE = SAMPLES / "sample.byfl"
SMALL = whole(rows_table("A", [(COUNT, "n"), (STRING, "s")], [(1, 'x"y'), (2, "-z")]),
              keys_table("B", [("k", True)]))
NAME = '"); DROP TABLE t; --'
ODD = whole(rows_table("t", [(COUNT, "n"), (COUNT, "N"), (COUNT, "n (2)"), (STRING, "")],
                       [(2**63 - 1, 2**63, 2**64 - 1, b"a\0\xff\n\x1b")]),
            rows_table("T", [(FLAG, NAME)], []), keys_table(NAME, []),
            keys_table("sqlite_master", [("k", "007")]),
            keys_table("wide", [(f"k{i}", i) for i in range(2001)]))


def convert(work, data, *options, name="input", **settings):
    (work.path / name).write_bytes(data)
    return work.sonde("report", *options, name, **settings)


def output(work, data, *options):
    result = convert(work, data, *options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def database(work, data, *options):
    output(work, data, "--format", "sqlite", "-o", "out.db", *options)
    return contextlib.closing(sqlite3.connect(work.path / "out.db"))


@pytest.mark.parametrize("options", [(), ("--format", "csv")])
def test_csv_is_that_of_bfbin2csv(work, options):
    output(work, SAMPLE.read_bytes(), *options, "-o", "out.csv")
    assert (work.path / "out.csv").read_bytes() == (SAMPLES / "sample.csv").read_bytes()


@pytest.mark.parametrize("options, expected", [
    ("-f", '"A",1,"n",1\n"A",1,"s","x""y"\n"A",2,"n",2\n"A",2,"s",="-z"\n"B",1,"k",TRUE\n'),
    ("--flat-output -T -i B -c \\t", '"B"\t1\t"k"\tTRUE\n'),
    ("--exclude A", '"B"\n"k"\nTRUE\n'),
    ("-T --colsep ;;", '"n";;"s"\n1;;"x""y"\n2;;="-z"\n\n"k"\nTRUE\n'),
    ("-C -D", '"A"\n"B"\n'),
    ("-TC --include B --include A", '1,"x""y"\n2,="-z"\nTRUE\n'),
])
def test_options_of_csv(work, options, expected):
    assert output(work, SMALL, *options.split()) == expected


def test_a_pipe_is_read(work):
    assert work.sonde("report", "/dev/stdin", "-i", "B", input=SMALL.decode()).stdout == (
        '"B"\n"k"\nTRUE\n')


def test_json_and_sqlite_hold_the_sample(work):
    expected = Tables(SAMPLE)
    found = json.loads(output(work, SAMPLE.read_bytes(), "--format", "json"))["tables"]
    with database(work, SAMPLE.read_bytes()) as db:
        names = [name for name, in db.execute("SELECT name FROM sqlite_master")]
        assert len(names) == len(found) == len(expected) == 34
        assert "Reuse distance (3)" in names
        for table, in_json, name in zip(expected, found, names):
            rows = [list(row.values()) for row in table]
            assert (in_json["name"], in_json["key_value"]) == (table.name, table.is_keys)
            assert [column["name"] for column in in_json["columns"]] == [
                key for _, key in table.columns]
            assert in_json["rows"] == rows
            assert [list(row) for row in db.execute(f'SELECT * FROM "{name}"')] == [
                row for row in rows if row]


def test_odd_names_and_values_in_json(work):
    tables = json.loads(output(work, ODD, "--format", "json"))["tables"]
    assert tables[0]["rows"] == [[2**63 - 1, 2**63, 2**64 - 1, "a\\x00\\xff\n\x1b"]]
    assert tables[1]["columns"] == [{"name": NAME, "type": "boolean"}]
    assert (tables[1]["rows"], tables[2]["name"], tables[2]["rows"]) == ([], NAME, [[]])


def test_odd_names_and_values_in_sqlite(work):
    with database(work, ODD) as db:
        assert [name for name, in db.execute("SELECT name FROM sqlite_master")] == [
            "t", "T (2)", NAME, "_sqlite_master", "wide"]
        rows = db.execute("SELECT * FROM t")
        assert [column[0] for column in rows.description] == ["n", "N (2)", "n (2) (2)", ""]
        assert rows.fetchall() == [(2**63 - 1, str(2**63), str(2**64 - 1), "a\\x00\\xff\n\x1b")]
        assert db.execute("SELECT k FROM _sqlite_master").fetchall() == [("007",)]
        assert db.execute("SELECT * FROM wide").fetchall()[-1] == (1, "k2000", 2000)


def test_every_cut_is_found(work):
    for size in range(len(SMALL)):
        result = convert(work, SMALL[:size], "-o", "out", name="cut.byfl")
        assert result.returncode == 1 and f"ends at byte {size}," in result.stderr
    assert not (work.path / "out").exists()


@pytest.mark.parametrize("offset, words", [
    (7, "the list of tables"), (11, "a list of columns"), (20, "a list of rows"),
    (len(SMALL) - 3, "a boolean")])
def test_damage_is_found(work, offset, words):
    damaged = SMALL[:offset] + b"\x09" + SMALL[offset + 1:]
    result = convert(work, damaged, "--format", "sqlite", "-o", "out")
    assert result.returncode == 1 and f"byte {offset} is 9, but {words}" in result.stderr
    assert not (work.path / "out").exists()


@pytest.mark.parametrize("data, options, status, words", [
    (SMALL + SMALL, "", 1, f"goes on after its end mark at byte {len(SMALL) - 1}"),
    (SMALL, "-i C", 1, "has no table 'C'"),
    (b'"A"\n"n"\n1\n', "-f", 1, "is not a .byfl file"),
    (SMALL, "--format sqlite", 2, "needs -o"),
    (SMALL, "--format html", 2, "converts to csv, json or sqlite"),
    (SMALL, "--format json -f", 2, "are for CSV"),
    (SMALL, "-i A -e B", 2, "not both"),
    (SMALL, "--by functions", 2, "are for profiles"),
    (SMALL, "-c \\q", 2, "knows the escapes"),
    (SMALL, "-o input", 2, "would replace"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refusals(work, data, options, status, words):
    result = convert(work, data, *options.split())
    assert result.returncode == status and words in result.stderr
