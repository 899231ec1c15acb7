"""The CPU that one call takes, for every data command and the common server ones."""

from collections.abc import Iterator
from contextlib import ExitStack

from benchmark.calls.cases import DATA_GROUPS, EXCUSED
from benchmark.calls.pipeline import Pipeline, fitting_length
from benchmark.calls.scenes import LARGE, SCENES, SMALL, Size, Stage
from benchmark.rig import Rig
from benchmark.table import OURS, Kind, Row, Table
from harness.resp import Reply, ServerError
from harness.servers import Server


def calls(rig: Rig, table: Table) -> None:
    """The server's CPU per call, on one connection, in pipelines of up to 200 calls or 4 ms. Every
    case runs at two sizes. Small is 100 keys, collections of 10 elements, strings of 64 bytes, 10
    blocked clients or one subscriber. Large is 100,000 keys, 10,000 elements, 100 KB (a bitmap of
    10 MB), 5,000 blocked clients or 100 subscribers. A call that changes a key gets a fresh copy,
    which is not counted. The cases are in `scripts/benchmark/calls/cases.py`."""
    large = Size(LARGE.name, *(max(small, rig.scaled(full)) for small, full in _counts()))
    with rig.servers() as servers:
        known = {name: _groups(server) for name, server in servers.items()}
    _require_cases(known[OURS], rig.commands)
    for scene in SCENES:
        commands = {case: _command(case, known[OURS]) for case in scene.cases}
        chosen = [case for case in scene.cases if _is_chosen(commands[case], rig.commands)]
        for size in (SMALL, large) if chosen else ():
            with rig.servers() as servers, ExitStack() as stack:
                stages = {name: Stage(server, size, stack) for name, server in servers.items()}
                for stage in stages.values():
                    scene.set_up(stage)
                for case in chosen:
                    row = table.row(f"`{case}`{scene.suffix}, {size.name}", "ns", Kind.COST)
                    row.family = "" if rig.commands else known[OURS][commands[case]]
                    able = {
                        name: it for name, it in stages.items() if commands[case] in known[name]
                    }
                    _measure(rig, able, case, row)


def _measure(rig: Rig, stages: dict[str, Stage], case: str, row: Row) -> None:
    length = min(fitting_length(stage, case) for stage in stages.values())
    pipelines = {name: Pipeline(stage, case, length) for name, stage in stages.items()}
    for name in rig.turns():
        if name in pipelines:
            row.record(name, pipelines[name].cpu_per_call())
    for name, stage in stages.items():
        if errors := stage.connection.info("errorstats"):
            raise ServerError(f"{name} answered {row.label} with errors: {errors}")


def _counts() -> Iterator[tuple[int, int]]:
    return zip(SMALL[1:], LARGE[1:], strict=True)


def _groups(server: Server) -> dict[str, str]:
    """The group of each command and subcommand, by names such as `get` and `object|encoding`."""

    def fields(reply: Reply) -> dict[str, Reply]:
        return {
            k.data.decode(): v for k, v in zip(reply.items[::2], reply.items[1::2], strict=True)
        }

    groups: dict[str, str] = {}
    with server.connect() as connection:
        for name, reply in fields(connection.call("COMMAND", "DOCS")).items():
            docs = fields(reply)
            parts = fields(docs["subcommands"]) if "subcommands" in docs else {}
            # COMMAND is the one container that is also a command.
            names = [*parts, name] if not parts or name == "command" else [*parts]
            groups |= dict.fromkeys(names, docs["group"].data.decode())
    return groups


def _command(case: str, groups: dict[str, str]) -> str:
    words = case.lower().split()
    return subcommand if (subcommand := "|".join(words[:2])) in groups else words[0]


def _is_chosen(command: str, chosen: frozenset[str]) -> bool:
    return not chosen or command.partition("|")[0] in chosen


def _require_cases(groups: dict[str, str], chosen: frozenset[str]) -> None:
    covered = {_command(case, groups) for scene in SCENES for case in scene.cases}
    needed = {name for name, group in groups.items() if group in DATA_GROUPS}
    missing = {name for name in needed - covered - EXCUSED.keys() if not name.endswith("|help")}
    missing |= chosen - {name.partition("|")[0] for name in covered}
    if missing:
        raise ServerError(f"no case measures {', '.join(sorted(missing)).upper()}")
