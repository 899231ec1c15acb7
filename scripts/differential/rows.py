"""Compares what COMMAND says of every command that both servers have."""

from collections.abc import Iterator

from harness.resp import Reply
from harness.servers import Server

Row = dict[str, str]

_FIELDS = ("arity", "flags", "first key", "last key", "key step", "categories", "tips")


def _unordered(reply: Reply) -> str:
    return " ".join(sorted(map(str, reply.items))) if reply.kind == "~" else str(reply)


def _key_spec(spec: Reply) -> str:
    fields = zip(spec.items[::2], spec.items[1::2], strict=True)
    # Notes are documentation, in Redis's own words.
    return "; ".join(_unordered(value) for name, value in fields if name.data != b"notes")


def _rows(commands: Reply) -> Iterator[tuple[str, Row]]:
    for command in commands.items:
        name, *fields, key_specs, subcommands = command.items
        row = dict(zip(_FIELDS, map(_unordered, fields), strict=True))
        row["key specs"] = " | ".join(map(_key_spec, key_specs.items))
        yield name.data.decode(), row
        yield from _rows(subcommands)


def _table(server: Server) -> dict[str, Row]:
    with server.connect() as connection:
        connection.call("HELLO", 3)
        return dict(_rows(connection.call("COMMAND")))


def compare_rows(reference: Server, subject: Server) -> int:
    """Print each field that differs, and return their number."""
    expected, actual = _table(reference), _table(subject)
    shared = sorted(expected.keys() & actual.keys())
    failures = 0
    for name in shared:
        for field, value in expected[name].items():
            if actual[name][field] != value:
                failures += 1
                print(f"COMMAND INFO {name}, {field}:")
                print(f"  redis: {value}\n  ours:  {actual[name][field]}")
    print(f"{len(shared)} rows of COMMAND: {failures} differences")
    return failures
