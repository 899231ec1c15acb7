"""Plays an episode on both servers, finds the first difference, and shrinks the episode."""

import operator
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import takewhile

from differential import differences
from differential.episode import Episode, Step, Steps
from differential.family import Family
from differential.player import QUEUED, Breakdown, Frames, Player, drain
from harness.resp import Reply
from harness.servers import Server

DATABASES = 16
NOTIFICATIONS = Step(tuple(b"(the notifications, from the first that differs)".split()))


@dataclass(frozen=True)
class Difference:
    step: Step
    expected: Frames
    actual: Frames
    hung: bool = False


class Judge:
    def __init__(
        self,
        reference: Server,
        subject: Server,
        families: Mapping[str, Family],
        notifications: str | None,
    ) -> None:
        self._servers = (reference, subject)
        self._notifications = notifications
        self._rules = {
            name.encode(): rule
            for family in families.values()
            for names, rule in family.rules.items()
            for name in names.split()
        }
        self._cursors = {
            name.encode(): at for family in families.values() for name, at in family.cursors.items()
        }
        types = [family.data_type for family in families.values() if family.data_type]
        self._readers = {kind.name.encode(): kind.read for kind in types}

    def first_difference(self, episode: Episode, protocol: int) -> Difference | None:
        """Compare the replies, then the notifications if asked to, then the data left behind."""
        self._revive()
        with ExitStack() as stack:
            players = [Player(server, protocol, self._cursors, stack) for server in self._servers]
            classes = self._notifications
            listeners = [player.listen(classes) for player in players] if classes else []
            if found := self._compare(episode, *players):
                return found
            if listeners:
                expected, actual = (tuple(map(_event, drain(each))) for each in listeners)
                if expected != actual:
                    return Difference(NOTIFICATIONS, *_from_first_mismatch(expected, actual))
            audit = [list(self._audit(players[0]))]
            return self._compare(audit, *players)

    def shrink(
        self, episode: Episode, protocol: int, found: Difference
    ) -> tuple[Episode, Difference]:
        """Drop ever smaller stretches of the episode, for as long as it still differs."""
        if found.hung:  # Every attempt would cost a timeout.
            return [steps for steps in episode if found.step in steps][:1], found
        stretch = len(episode)
        while stretch > 1:
            stretch = (stretch + 1) // 2
            for start in reversed(range(0, len(episode), stretch)):
                shorter = episode[:start] + episode[start + stretch :]
                if still := self.first_difference(shorter, protocol):
                    episode, found = shorter, still
        return episode, found

    def _revive(self) -> None:
        for server in self._servers:
            if not server.is_responsive():
                print(f"Restarting a server that does not answer. Its log:\n{server.log_tail()}")
                server.stop()
                server.start()

    def _audit(self, reference: Player) -> Iterator[Step]:
        """Commands that read back everything that the reference holds."""
        in_use = reference.main.info("keyspace")
        for db in range(DATABASES):
            yield Step((b"SELECT", b"%d" % db))
            yield Step((b"DBSIZE",))
            if f"db{db}" in in_use:
                yield from self._audit_database(reference, db)

    def _audit_database(self, reference: Player, db: int) -> Iterator[Step]:
        _, listing = reference.main.pipeline([["SELECT", db], ["KEYS", "*"]])
        keys = sorted(key.data for key in listing.items)
        types = reference.main.pipeline([["TYPE", key] for key in keys])
        for key, kind in zip(keys, types, strict=True):
            for read in ("TYPE {key}", "PEXPIRETIME {key}", *self._readers.get(kind.data, ())):
                yield Step(tuple(key if w == "{key}" else w.encode() for w in read.split()))

    def _compare(self, episode: Episode, reference: Player, subject: Player) -> Difference | None:
        expected = reference.play(episode)  # A breakdown here is a template's fault.
        try:
            actual = subject.play(episode)
        except Breakdown as failure:
            cause = Reply(f"({failure.__cause__})")
            hung = isinstance(failure.__cause__, TimeoutError)
            return Difference(failure.step, (Reply("(a reply)"),), (cause,), hung)
        queues: dict[int, Steps] = defaultdict(list)
        for (step, theirs), (_, ours) in zip(expected, actual, strict=True):
            if theirs != ours and not (
                len(theirs) == len(ours)
                and all(
                    self._agree(step, *frames, queues[step.client])
                    for frames in zip(theirs, ours, strict=True)
                )
            ):
                return Difference(step, theirs, ours)
            if theirs[0] == QUEUED:
                queues[step.client].append(step)
            elif step.name == b"MULTI" and not theirs[0].is_error:
                queues[step.client].clear()
        return None

    def _agree(self, step: Step, expected: Reply, actual: Reply, queued: Steps) -> bool:
        if expected == actual:
            return True
        if expected.is_error or actual.is_error:
            return differences.is_reworded(expected, actual)
        if step.name == b"EXEC" and len(expected.items) == len(actual.items) == len(queued) > 0:
            results = zip(queued, expected.items, actual.items, strict=True)
            return expected.kind == actual.kind and all(self._agree(*each, []) for each in results)
        rule = (
            (step.origin and step.origin.rule)
            or self._rules.get(step.full_name)
            or self._rules.get(step.name)
        )
        return rule is not None and rule(step.command, expected, actual)


def _event(message: Reply) -> Reply:
    """A notification without the pattern that it matched."""
    return message._replace(items=message.items[2:])


def _from_first_mismatch(expected: Frames, actual: Frames) -> tuple[Frames, Frames]:
    shared = sum(takewhile(bool, map(operator.eq, expected, actual)))
    return expected[shared:], actual[shared:]
