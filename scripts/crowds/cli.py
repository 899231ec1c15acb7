"""The command line of scripts/stampedes."""

import argparse
import sys
from pathlib import Path

from crowds import runner, table
from crowds.scenarios import CROWD, RULE, SCENARIOS
from crowds.shop import Stuck
from crowds.stacks import STACKS
from harness.servers import cargo_build
from real_clients.toolchains import StepFailed


def parse_arguments() -> argparse.Namespace:
    known = [stack.name for stack in STACKS] + [scenario.name for scenario in SCENARIOS]
    parser = argparse.ArgumentParser(
        description=f"Send {CROWD} requests at once through real frameworks on their default "
        f"connection settings: unprotected, under the rule `{RULE}`, and with the adapter. Print "
        "the database loads in one process / in four, and fail if a count is not as it should be."
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"stacks or scenarios (default: all): {', '.join(known)}",
    )
    parser.add_argument("--binary", type=Path, help="the cachesrv to test (default: a debug build)")
    parser.add_argument("--write", action="store_true", help="put the counts in README.md")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"no stack or scenario {', '.join(unknown)}; there are {', '.join(known)}")
    if arguments.binary and not arguments.binary.is_file():
        parser.error(f"--binary: there is no file {arguments.binary}")
    if arguments.write and arguments.names:
        parser.error("--write needs a whole run, so name no stack or scenario")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    stacks = [each for each in STACKS if each.name in arguments.names] or STACKS
    scenarios = [each for each in SCENARIOS if each.name in arguments.names] or SCENARIOS
    try:
        cells = runner.run(stacks, scenarios, arguments.binary or cargo_build("--bin", "cachesrv"))
    except KeyboardInterrupt:
        sys.exit(130)
    except (StepFailed, Stuck) as failure:
        sys.exit(str(failure))
    print(table.counts(cells), table.times(cells), sep="\n\n")
    if arguments.write:
        table.write(cells)
    problems = [problem for cell in cells if (problem := cell.problem())]
    print("", *problems, f"{len(cells) - len(problems)} passed, {len(problems)} failed", sep="\n")
    sys.exit(1 if problems else 0)
