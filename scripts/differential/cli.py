"""The command line of scripts/compat."""

import argparse
import sys
import time
from pathlib import Path
from random import Random

from differential import differences, replication
from differential.episode import Episode
from differential.family import discover
from differential.fields import compare_fields
from differential.generator import Generator
from differential.judge import Difference, Judge
from differential.player import Frames
from differential.rows import compare_rows
from durability import replay
from harness.peers import REDIS, VALKEY
from harness.servers import ROOT, ClusterNode, Server, cargo_build

# The two servers never run at the same instant, so a difference counts only if it repeats.
CONFIRMATIONS = 2
MAX_SHOWN = 1500


def parse_arguments(families: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Send the same seeded random commands to cachesrv and to a real Redis, in "
        "RESP2 and RESP3, and compare the replies and the resulting data."
    )
    add = parser.add_argument
    add("families", nargs="*", metavar="FAMILY", help=f"default: all of {', '.join(families)}")
    add("--seed", type=int, default=1, help="default: %(default)s")
    add("--count", type=int, default=100_000, help="commands to send (default: %(default)s)")
    add("--binary", type=Path, help="the server to test (default: a debug build of cachesrv)")
    add(
        "--notifications",
        nargs="?",
        const="KEAmnocSTIV",
        metavar="CLASSES",
        help="also compare keyspace notifications (default classes: %(const)s)",
    )
    add("--cluster", action="store_true", help="run both servers as clusters of one node")
    add(
        "--replicate",
        nargs=2,
        choices=["cachesrv", REDIS.name, VALKEY.name],
        metavar=("PRIMARY", "REPLICA"),
        help="send the commands to one of %(choices)s, and compare its replica's data with its own",
    )
    add("--compressed", action="store_true", help="have cachesrv store every string compressed")
    add("--log", action="store_true", help="compare what is loaded from append-only logs instead")
    add("--max-differences", type=int, default=10, metavar="N", help="default: %(default)s")
    arguments = parser.parse_args()
    if unknown := set(arguments.families) - set(families):
        parser.error(f"no family named {', '.join(unknown)}; there are {', '.join(families)}")
    return arguments


def main() -> None:
    families = discover()
    arguments = parse_arguments(list(families))
    generator = Generator(families, arguments.families or list(families))
    binary = arguments.binary or cargo_build("--bin", "cachesrv")
    own_flags = ["--test-compression", "yes"] if arguments.compressed else []
    if arguments.replicate:
        peers = {peer.name: peer for peer in (REDIS, VALKEY)}
        pair = [
            (peers[name].program(), []) if name in peers else (binary, own_flags)
            for name in arguments.replicate
        ]
        chosen = arguments.families or list(families)
        sys.exit(replication.run(pair, families, chosen, arguments.seed, arguments.count))
    if arguments.log:
        sys.exit(1 if replay.run(generator, binary, arguments.seed, arguments.count) else 0)
    # Redis notices that a blocked client has timed out only when its timer fires.
    flags = ["--hz", "500"]
    if arguments.cluster:
        # So that both describe themselves alike. Nothing connects there.
        flags += ["--cluster-announce-port", "7000", "--cluster-announce-bus-port", "17000"]
    kind = ClusterNode if arguments.cluster else Server
    with kind(REDIS.program(), *flags) as reference, kind(binary, *flags, *own_flags) as subject:
        judge = Judge(reference, subject, families, arguments.notifications)
        failures = run(generator, judge, arguments)
        if not arguments.families:
            failures += check_coverage(generator, subject) + compare_rows(reference, subject)
        if not arguments.families or "server" in arguments.families:
            failures += compare_fields(reference, subject)
    sys.exit(1 if failures else 0)


def run(generator: Generator, judge: Judge, arguments: argparse.Namespace) -> int:
    began = time.monotonic()
    sent = episodes = failures = 0
    while sent < arguments.count and failures < arguments.max_differences:
        protocol = 2 + episodes % 2
        episode = generator.episode(Random(f"{arguments.seed}/{episodes}"))
        episodes += 1
        sent += sum(map(len, episode))
        found = judge.first_difference(episode, protocol)
        if found is None:
            continue
        if not all(judge.first_difference(episode, protocol) for _ in range(CONFIRMATIONS)):
            print(f"Not counted, since it did not repeat:\n{describe(found)}\n", flush=True)
            continue
        failures += 1
        episode, found = judge.shrink(episode, protocol, found)
        report(episode, protocol, found)
        if culprit := found.step.origin or (episode and episode[-1][0].origin):
            generator.retire(culprit)
    seconds = time.monotonic() - began
    print(
        f"{sent:,} commands in {seconds:.0f} s with seed {arguments.seed}: {failures} differences"
    )
    return failures


def report(episode: Episode, protocol: int, found: Difference) -> None:
    print(f"Difference in RESP{protocol}. On an empty server:")
    for steps in episode:
        for step in steps:
            print(f"    {step}")
    print(describe(found), end="\n\n", flush=True)


def describe(found: Difference) -> str:
    def show(frames: Frames) -> str:
        return "  ".join(map(str, frames))[:MAX_SHOWN] or "(nothing)"

    return f"  at:    {found.step}\n  redis: {show(found.expected)}\n  ours:  {show(found.actual)}"


def check_coverage(generator: Generator, subject: Server) -> int:
    """Every command that the server has must be generated, or exempt for a stated reason."""
    with subject.connect() as connection:
        names = {name.data.decode() for name in connection.call("COMMAND", "LIST").items}
    # A command with subcommands is covered through them.
    names -= {name.split("|")[0] for name in names if "|" in name}
    missing = sorted(n for n in names - generator.command_names() if not differences.is_exempt(n))
    if missing:
        exemptions = differences.PATH.relative_to(ROOT)
        print(f"Neither generated by a family nor exempt in {exemptions}: {' '.join(missing)}")
    return len(missing)
