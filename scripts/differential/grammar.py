r"""The template syntax, which reads like a command's synopsis.

    SET  'two words'    literals; in quotes, \r, \n and \xff are escapes
    1..100              an integer in that range
    <value>             a word: a fragment that the family or the vocabulary names
    <=value>            what <value> gave last time in this expansion
    a b | c             alternatives, equally likely
    a | b || c | d      c and d are rare: edge cases and bad input
    (a | b)  [a | b]    a group; an optional group
    {[NX] [GET]}        these items in any order
    x...                x, one to four times
    #x                  a count, then x that many times, as in `numkeys key...`
    #=x                 x as many times as the last count, as in `WEIGHTS weight...`
    a ; b               a sequence of commands, which stays together

A command runs on the main connection, whose state a sequence must put back (SELECT 0, EXEC).
Anything else runs on a side connection, which is reset after the sequence:

    @1 SUBSCRIBE news   runs on side connection 1, and compares every frame that it has received
    @1 PING             is thus the way to collect messages
    @1 BLPOP q 0 &      runs until it blocks or is answered, and compares which; its reply is
                        compared when the sequence ends, after a CLIENT UNBLOCK if it still waits
    @1 AWAIT            is not sent: it waits for that reply and compares it now
    @2 ... id-of-1      names side connection 1, once that has run a command, by its CLIENT ID
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

RARE = 0.08


@dataclass
class Draw:
    """The state of one expansion."""

    random: Random
    rare: float = RARE
    """The chance of taking an alternative after `||`."""
    latest: dict[str, list[bytes]] = field(default_factory=dict)
    count: int = 0


Fragment = Callable[[Draw], list[bytes]]


class Mark(bytes):
    """Punctuation in an expansion, told by its type from an argument that looks the same."""


_TOKEN = re.compile(r"'[^']*'|<=?[\w-]+>|\.\.\.|\|\||#=?|[][(){}|;]|(?:(?!\.\.\.)[^][(){}|;\s])+")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def parse(text: str, lookup: Callable[[str], Fragment]) -> Fragment:
    """Compile a template. `lookup` gives the fragment that a `<word>` stands for."""
    parser = _Parser(text, lookup)
    fragment = parser.alternatives()
    parser.expect("")
    return fragment


class _Parser:
    def __init__(self, text: str, lookup: Callable[[str], Fragment]) -> None:
        self._text = text
        self._tokens: list[str] = ["", *reversed(_TOKEN.findall(text))]
        self._lookup = lookup

    def expect(self, token: str) -> None:
        if not self._take(token):
            raise ValueError(f"expected {token or 'the end'} in the template: {self._text}")

    def alternatives(self) -> Fragment:
        options = [_concatenation(self._items())]
        while self._take("|"):
            options.append(_concatenation(self._items()))
        common = one_of(options)
        if not self._take("||"):
            return common
        rare = self.alternatives()
        return lambda draw: (rare if draw.random.random() < draw.rare else common)(draw)

    def _take(self, token: str) -> bool:
        found = self._tokens[-1] == token
        if found:
            self._tokens.pop()
        return found

    def _items(self) -> list[Fragment]:
        items = []
        while self._tokens[-1] not in ("", "|", "||", ")", "]", "}"):
            item = self._item()
            items.append(_repeated(item) if self._take("...") else item)
        return items

    def _item(self) -> Fragment:
        token = self._tokens.pop()
        if token in _CLOSERS:
            inner = _shuffled(self._items()) if token == "{" else self.alternatives()
            self.expect(_CLOSERS[token])
            return one_of([inner, lambda _: []]) if token == "[" else inner
        if token == "#":
            return _counted(self._item())
        if token == "#=":
            item = self._item()
            return lambda draw: _times(draw.count, item, draw)
        if word := re.fullmatch(r"<(=?)([\w-]+)>", token):
            name = word[2]
            if word[1]:
                return lambda draw: draw.latest[name]
            return _remembered(name, self._lookup(name))
        if bounds := re.fullmatch(r"(-?\d+)\.\.(-?\d+)", token):
            low, high = int(bounds[1]), int(bounds[2])
            return lambda draw: [b"%d" % draw.random.randint(low, high)]
        literal = _literal(token)
        return lambda _: [literal]


def one_of(options: list[Fragment]) -> Fragment:
    if len(options) == 1:
        return options[0]
    return lambda draw: options[int(draw.random.random() * len(options))](draw)


def _literal(token: str) -> bytes:
    if token.startswith("'"):
        return token[1:-1].encode().decode("unicode_escape").encode("latin-1")
    return Mark(token.encode()) if re.fullmatch(r"[;&]|@\d", token) else token.encode()


def _concatenation(items: list[Fragment]) -> Fragment:
    if len(items) == 1:
        return items[0]
    return lambda draw: [word for item in items for word in item(draw)]


def _shuffled(items: list[Fragment]) -> Fragment:
    return lambda draw: _concatenation(draw.random.sample(items, len(items)))(draw)


def _times(count: int, item: Fragment, draw: Draw) -> list[bytes]:
    return [word for _ in range(count) for word in item(draw)]


def _few(draw: Draw) -> int:
    return draw.random.choice((1, 1, 2, 2, 3, 4))


def _repeated(item: Fragment) -> Fragment:
    return lambda draw: _times(_few(draw), item, draw)


def _counted(item: Fragment) -> Fragment:
    def expand(draw: Draw) -> list[bytes]:
        draw.count = _few(draw)
        return [b"%d" % draw.count, *_times(draw.count, item, draw)]

    return expand


def _remembered(name: str, fragment: Fragment) -> Fragment:
    def expand(draw: Draw) -> list[bytes]:
        words = draw.latest[name] = fragment(draw)
        return words

    return expand
