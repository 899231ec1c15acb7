"""Comparing replies with what is expected."""

from harness.resp import Reply

Plain = str | int | list["Plain"] | None


class Fault(Exception):
    """The server did something wrong."""


def plain(reply: Reply) -> Plain:
    if reply.is_error:
        raise Fault(f"an error reply: {reply}")
    if reply.kind == ":":
        return int(reply.data)
    if reply.kind == "*":
        return [plain(item) for item in reply.items]
    return None if reply.kind.endswith("-1") else reply.data.decode()


def expect(seen: object, expected: object, what: object) -> None:
    if seen != expected:
        raise Fault(f"{what!s:.300}: got {seen!r:.500}, expected {expected!r:.500}")


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise Fault(complaint)
