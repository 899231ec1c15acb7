"""The command line of scripts/clients."""

import argparse
import sys
from pathlib import Path

from harness.peers import REDIS
from harness.servers import cargo_build
from real_clients.runner import Runner
from real_clients.scenarios import SCENARIOS, Scenario
from real_clients.toolchains import INSTALLS


def names_of(scenario: Scenario) -> set[str]:
    return {scenario.name, scenario.toolchain.language}


def parse_arguments() -> argparse.Namespace:
    known = sorted({name for scenario in SCENARIOS for name in names_of(scenario)})
    parser = argparse.ArgumentParser(
        description="Run real clients, unchanged, each against a private cachesrv. Python and "
        f"Node packages are installed in {INSTALLS}; Maven and Go use their own caches."
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"scenarios or languages (default: all): {', '.join(known)}",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--binary", type=Path, help="the cachesrv to test (default: a debug build)")
    mode.add_argument(
        "--redis", action="store_true", help="test real Redis, without leases, rules and adapters"
    )
    mode.add_argument("--lint", action="store_true", help="only install, compile and lint")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"no scenario or language {', '.join(unknown)}; there are {', '.join(known)}")
    if arguments.binary and not arguments.binary.is_file():
        parser.error(f"--binary: there is no file {arguments.binary}")
    return arguments


def server_binary(arguments: argparse.Namespace) -> Path | None:
    if arguments.lint:
        return None
    if arguments.redis:
        return REDIS.program()
    return arguments.binary or cargo_build("--bin", "cachesrv")


def main() -> None:
    arguments = parse_arguments()
    wanted = set(arguments.names)
    runner = Runner(server_binary(arguments), on_redis=arguments.redis)
    possible = [each for each in SCENARIOS if not (arguments.redis and each.on_leases)]
    try:
        runner.run([each for each in possible if not wanted or wanted & names_of(each)])
    except KeyboardInterrupt:
        sys.exit(130)
    if runner.failed:
        print("Failed:", *runner.failed)
    print(f"{len(runner.passed)} passed, {len(runner.failed)} failed")
    sys.exit(1 if runner.failed else 0)
