"""The command line of scripts/bench."""

import argparse
import inspect
import os
import platform
import re
import resource
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from benchmark import docs, driver
from benchmark.rig import Rig
from benchmark.sections import CORE, SECTIONS
from benchmark.table import OURS, Table
from harness.peers import REDIS, VALKEY
from harness.resp import ServerError
from harness.servers import StartError, cargo_build


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Measure cachesrv beside Redis and Valkey, and print Markdown tables.",
        epilog=f"Sections: {', '.join(SECTIONS)}. `all` runs every one, and `saved` prints the "
        f"latest results instead. The default is {' and '.join(CORE)}. A trace, for `misses` "
        "and `compression`, has one key a line and may be gzipped.",
    )
    add = parser.add_argument
    add("words", nargs="*", metavar="SECTION|TRACE")
    add("--rounds", type=int, default=3, help="default: %(default)s")
    add("--binary", type=Path, help="the cachesrv to measure (default: a release build)")
    add("--alone", action="store_true", help="leave the peers out, for tuning")
    add("--scale", type=float, default=1, help="shrink every workload, to try the script itself")
    add("--only", default="", metavar="COMMAND,…", help="the commands that `calls` measures")
    add("--write-docs", action="store_true", help="put the latest results in docs/performance.md")
    arguments = parser.parse_intermixed_args()

    names = [word for word in arguments.words if word in (*SECTIONS, "all", "saved")]
    arguments.traces = [Path(word) for word in arguments.words if word not in names]
    for trace in arguments.traces:
        if not trace.is_file():
            parser.error(f"{trace} is neither a section nor a trace file")
    default = [*CORE, "misses"] if arguments.traces else CORE
    arguments.sections = list(SECTIONS) if "all" in names else names or default
    arguments.is_full = arguments.scale == 1 and not arguments.alone and not arguments.only
    if arguments.write_docs and not arguments.is_full:
        parser.error("--write-docs needs the peers, the full scale and every command")
    if arguments.rounds < 1 or arguments.scale <= 0:
        parser.error("--rounds and --scale must be positive")
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        parser.error("the benchmark needs Linux and two cores")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print(describe_setup(), end="\n\n", flush=True)
    failed = []
    if "saved" in arguments.sections:
        for section, table in docs.saved().items():
            print(f"## {section}\n\n{table.markdown()}\n")
    else:
        rig = prepare(arguments)
        failed = [name for name in arguments.sections if not run(name, rig, arguments.is_full)]
    if arguments.write_docs:
        docs.write(describe_setup())
    if failed:
        sys.exit(f"Could not measure: {', '.join(failed)}")


def prepare(arguments: argparse.Namespace) -> Rig:
    binaries = {OURS: arguments.binary or cargo_build("--release", "--bin", "cachesrv")}
    if not arguments.alone:
        binaries |= {"Redis": REDIS.program(), "Valkey": VALKEY.program()}
    driver.build()
    # The loads inherit this process's core, and everything inherits its file limit.
    load_core, *_, server_core = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {load_core})
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    commands = frozenset(arguments.only.lower().replace(",", " ").split())
    return Rig(binaries, server_core, arguments.rounds, arguments.scale, arguments.traces, commands)


def run(name: str, rig: Rig, keep: bool) -> bool:
    """Print one section's table. A failure leaves the other sections to run."""
    section = SECTIONS[name]
    table = Table(inspect.getdoc(section) or "")
    began = time.monotonic()
    try:
        section(rig, table)
    except (OSError, ServerError, StartError, subprocess.SubprocessError) as error:
        print(f"{name} failed: {str(error)[-2000:]}\n", file=sys.stderr)
        return False
    if (rounds := max(len(row.samples[OURS]) for row in table.rows.values())) > 1:
        table.method = textwrap.fill(f"{table.method} Medians of {rounds} rounds.", 100)
    scale = "" if rig.scale == 1 else f", at {rig.scale:g} of the stated sizes"
    print(
        f"## {name} ({time.monotonic() - began:.0f} s{scale})\n\n{table.markdown()}\n", flush=True
    )
    if keep:
        docs.save(name, table)
    return True


def describe_setup() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = platform.release().split("-")[0]
    return textwrap.fill(
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {gigabytes:.0f} GB, "
        f"Linux {kernel}. Redis {REDIS.version} and Valkey {VALKEY.version} from conda-forge. "
        "Every server has its default settings without a save schedule, and is pinned to one core. "
        "The load runs on another, over loopback. The servers take turns within each round.",
        100,
    )
