"""Draws episodes from the families' templates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from random import Random

from differential import differences, grammar, vocabulary
from differential.episode import MAIN, Episode, Step, Steps
from differential.family import Family, Template
from differential.grammar import Draw, Fragment, Mark

SEQUENCES_PER_EPISODE = 250
GARBLED = 0.1

# No number here: one could become a TTL that runs out in mid-episode, or a timeout that never
# does. Numeric edge cases come from the words, which know what they stand for.
JUNK = (b"junk", b"", b"1x", b"--")


@dataclass(frozen=True)
class Source:
    """A compiled template."""

    family: str
    template: Template
    expand: Fragment


class Generator:
    def __init__(self, families: Mapping[str, Family], chosen: Sequence[str]) -> None:
        self._families = families
        self._types = {name: f.data_type for name, f in families.items() if f.data_type}
        self._shared_words = vocabulary.WORDS | self._key_words()
        self._creators = [self._compile(name, kind.create) for name, kind in self._types.items()]
        self._sources = {name: self._compile_family(name) for name in chosen}
        self._retired: set[Template] = set()

        self._nestable: dict[str, list[Source]] = {"command": [], "exact-command": []}
        for name in dict.fromkeys([*chosen, "strings"]):
            for source in self._compile_family(name):
                self._offer_for_nesting(source)

    def episode(self, random: Random) -> Episode:
        """A few families at a time, so that their commands meet each other's data."""
        names = random.sample(list(self._sources), min(random.randint(1, 3), len(self._sources)))
        sources = [source for name in names for source in self._active(self._sources[name])]
        drawn = _weighted(random, sources, SEQUENCES_PER_EPISODE) if sources else []
        # Refilling now and then keeps deletes and flushes from leaving nothing to work on.
        for at in range(len(drawn) // 50 * 50, -1, -50):
            drawn[at:at] = self._active(self._creators) * 2
        return [self._steps(source, random) for source in drawn]

    def retire(self, template: Template) -> None:
        """Stop drawing a template that differs, so that the run can find other differences."""
        self._retired.add(template)

    def command_names(self) -> set[str]:
        """The commands and subcommands that the templates produce."""
        steps = [step for group in self._sources.values() for s in group for step in _sample(s)]
        names = {name for step in steps for name in (step.name, step.full_name)}
        return {name.decode("latin-1").lower() for name in names}

    def _active(self, sources: list[Source]) -> list[Source]:
        return [s for s in sources if s.template not in self._retired] if self._retired else sources

    def _key_words(self) -> dict[str, str]:
        names = [kind.name for kind in self._types.values()]
        pools = {name: " | ".join(f"{name}:{n}" for n in (1, 2, 3)) for name in names}
        words = {name: f"{pool} || <key>" for name, pool in pools.items()}
        return words | {"key": " | ".join(pools.values()) + " || <odd-key>"}

    def _compile_family(self, name: str) -> list[Source]:
        return [self._compile(name, template) for template in self._families[name].templates]

    def _compile(self, family: str, template: str | Template) -> Source:
        if isinstance(template, str):
            template = Template(template)
        return Source(family, template, grammar.parse(template.text, partial(self._word, family)))

    def _word(self, family: str, name: str) -> Fragment:
        if name in ("command", "exact-command"):
            return partial(self._nested_command, name)
        if name in ("sound-command", "sound-exact-command"):
            return partial(self._sound_command, name.removeprefix("sound-"))
        word = self._families[family].words.get(name) or self._shared_words.get(name)
        if word is None:
            raise ValueError(f"the {family} family uses <{name}>, which is not defined")
        return grammar.parse(word, partial(self._word, family)) if isinstance(word, str) else word

    def _offer_for_nesting(self, source: Source) -> None:
        family = self._families[source.family]
        if source.template.rule or not family.nestable or "command>" in source.template.text:
            return
        random = Random(0)
        expansions = [source.expand(Draw(random)) for _ in range(50)]
        if any(isinstance(word, Mark) for words in expansions for word in words):
            return
        names = {words[0].decode() for words in expansions}
        if names & family.cursors.keys():
            return
        self._nestable["command"].append(source)
        if not names & {name.split("|")[0] for key in family.rules for name in key.split()}:
            self._nestable["exact-command"].append(source)

    def _nested_command(self, word: str, draw: Draw) -> list[bytes]:
        (source,) = _weighted(draw.random, self._active(self._nestable[word]), 1)
        return list(self._steps(source, draw.random)[0].command)

    def _sound_command(self, word: str, draw: Draw) -> list[bytes]:
        while True:
            (source,) = _weighted(draw.random, self._active(self._nestable[word]), 1)
            command = source.expand(Draw(draw.random, rare=0))
            if not differences.is_avoided(command):
                return command

    def _steps(self, source: Source, random: Random) -> Steps:
        for _ in range(1000):
            steps = _expand(source, random)
            if source.template.garble and random.random() < GARBLED:
                other = _expand(source, random)[0].command
                steps[0] = steps[0]._replace(command=_garble(steps[0].command, other, random))
            if not any(differences.is_avoided(step.command) for step in steps):
                return steps
        raise ValueError(f"differences.toml avoids all of the template {source.template.text}")


def _weighted(random: Random, sources: list[Source], count: int) -> list[Source]:
    return random.choices(sources, [source.template.weight for source in sources], k=count)


def _sample(source: Source) -> Steps:
    random = Random(0)
    return [step for _ in range(200) for step in _expand(source, random)]


def _expand(source: Source, random: Random) -> Steps:
    steps = []
    for is_separator, group in groupby(source.expand(Draw(random)), _is_separator):
        if not is_separator:
            words = list(group)
            client = int(words.pop(0)[1:]) if isinstance(words[0], Mark) else MAIN
            blocks = isinstance(words[-1], Mark)
            steps.append(
                Step(tuple(words[:-1] if blocks else words), client, blocks, source.template)
            )
    return steps


def _is_separator(word: bytes) -> bool:
    return word == b";" and isinstance(word, Mark)


def _garble(
    command: tuple[bytes, ...], other: tuple[bytes, ...], random: Random
) -> tuple[bytes, ...]:
    """Make one of the mistakes that people make. `other` is another draw of the same template."""
    at = random.randint(1, len(command))
    junk = random.choice(JUNK)
    options = [other[i:] for i in range(1, len(other)) if other[i].isupper()] or [(junk,)]
    return random.choice(
        [
            command[:at],
            command[:at] + command[at + 1 :],
            (*command[:at], junk, *command[at:]),
            (*command[:at], junk, *command[at + 1 :]),
            command + random.choice(options),
            tuple(word.lower() if word.isupper() else word for word in command),
        ]
    )
