"""Turns a case into pipelines of requests, and measures what they cost a server."""

from benchmark.calls.scenes import SMALL, Stage
from benchmark.meters import MB, resting_cpu_nanoseconds
from benchmark.rig import VALUE, value_of
from harness.resp import Argument, encode

LONGEST = 200
PIPELINE_NANOSECONDS = 4_000_000
TURN_NANOSECONDS = 8_000_000
END = b"the end of the pipeline"
_replies = bytearray(MB)


class Pipeline:
    """`calls` calls of a case, and the requests that put their keys in place first."""

    def __init__(self, stage: Stage, case: str, calls: int) -> None:
        self._stage, self._case, self._calls = stage, case, calls
        self._copies: dict[str, str] = {}
        self._payloads: dict[str, bytes] = {}
        self._cursor = b"0"
        self._text = value_of(stage.size.string_bytes)
        commands = [
            [self._expand(word, call) for word in command.split()]
            for call in range(calls)
            for command in case.split(" ; ")
        ]
        self._requests = b"".join(map(encode, commands))
        self._clearing = encode(["DEL", *(f"tmp:{call}" for call in range(calls))])
        self._copying = b"".join(encode(["COPY", key, copy]) for copy, key in self._copies.items())

    def _expand(self, word: str, call: int) -> Argument:
        size = self._stage.size
        if word.startswith("@"):
            copy = f"tmp:{call if word.startswith('@@') or size.name == SMALL.name else 0}"
            self._copies[copy] = word.lstrip("@")
            return copy
        if word.startswith("%"):
            if word not in self._payloads:
                self._payloads[word] = self._stage.connection.call("DUMP", word[1:]).data
            return self._payloads[word]
        if word == "{cursor}":
            cursor = self._cursor
            self._cursor = self._stage.connection.call("SCAN", cursor, "COUNT", 100).items[0].data
            return cursor
        scattered = call * 7919 + size.elements // 2
        return word.format(
            i=call,
            m=scattered % size.elements + 1,
            n=size.elements,
            half=size.elements // 2,
            bits=scattered % (size.string_bytes * 8 - 8),
            value=VALUE,
            text=self._text,
        )

    def run(self) -> tuple[int, int]:
        """The server's CPU time for the calls, and for them together with their preparation."""
        server = self._stage.server
        began = resting_cpu_nanoseconds(server)
        self._exchange(self._copying)
        prepared = resting_cpu_nanoseconds(server)
        self._exchange(self._requests)
        ended = resting_cpu_nanoseconds(server)
        self._exchange(self._clearing)
        self._stage.discard_messages()
        return ended - prepared, ended - began

    def cpu_per_call(self) -> float:
        measured = spent = runs = 0
        while spent < TURN_NANOSECONDS and runs < 10:
            calls, with_preparation = self.run()
            measured, spent, runs = measured + calls, spent + with_preparation, runs + 1
        return measured / (runs * self._calls)

    def _exchange(self, requests: bytes) -> None:
        """Replies are not parsed: that would take far longer than making them."""
        socket, tail = self._stage.connection.socket, b""
        socket.sendall(requests + encode(["ECHO", END]))
        while not tail.endswith(END + b"\r\n"):
            if not (count := socket.recv_into(_replies)):
                raise ConnectionResetError(f"`{self._case}` closed the connection")
            tail = tail[-64:] + _replies[max(0, count - 64) : count]


def fitting_length(stage: Stage, case: str) -> int:
    """How many calls make a pipeline of a few milliseconds. Trying also warms the server up."""
    # A server that can't send its replies may stop reading, so large requests go a few at a time.
    most = min(LONGEST, MB // stage.size.string_bytes) if "{text}" in case else LONGEST
    length = 1
    # The first guess is low, as it takes the cost of a read and a write for that of a call.
    for _ in range(3):
        calls, with_preparation = Pipeline(stage, case, length).run()
        cost = with_preparation if "@@" in case else calls
        length = max(1, min(most, length * PIPELINE_NANOSECONDS // max(cost, 1)))
        if length == most:
            break
    return length
