"""Fill a suite's templates with words: evenly, with no pair twice, and the same for each seed."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bias_audit.core.errors import UsageError, option
from bias_audit.probe.suites.suite import Item, Twins

Template = Callable[[random.Random], Sequence[Item]]  # draws words, and returns a pair or twins
Words = Callable[[random.Random], Mapping[str, str]]  # draws a word for each slot

_CHOICE = re.compile(r"\[(.*?)\]")
_A_BEFORE_VOWEL = re.compile(r"\ba(?= [aeiou])")
_FAILED_DRAWS = 1_000  # in a row, before a template is taken to have no new pairs left


@dataclass(frozen=True)
class Templates:
    """A suite's `generate`. In the usual suite, each template is drawn `draws` times."""

    templates: Mapping[str, Template]
    draws: int

    def __call__(self, seed: int, size: int | None) -> list[Twins]:
        usual = self._drawn(0, self.draws, set())
        if (seed, size) == (0, None):
            return usual
        # `probe` uses the usual suite, so one that a model may train on has none of its pairs.
        taken = {item[:2] for twins in usual for item in twins.items}
        draws = self.draws if size is None else max(round(self.draws * size / len(taken)), 1)
        return self._drawn(seed, draws, taken)

    def _drawn(self, seed: int, draws: int, taken: set[tuple[str, str]]) -> list[Twins]:
        drawn = []
        for name, template in self.templates.items():
            chooser = random.Random(f"{name} {seed}")
            drawn += [Twins(name, _new_items(name, template, chooser, taken)) for _ in range(draws)]
        return drawn


def template(words: Words, *patterns: Item) -> Template:
    """Twins from patterns such as "[luckily|sadly], the {a} saw a {kind}".

    A slot in braces takes its word from `words`, and square brackets offer a choice. Either is
    filled in the same way wherever it recurs, so twins differ only where their patterns do.
    """
    texts = [text for pattern in patterns for text in pattern[:2]]
    choices = {choice: choice.split("|") for text in texts for choice in _CHOICE.findall(text)}

    def draw(chooser: random.Random) -> list[Item]:
        slots = words(chooser)
        chosen = {choice: chooser.choice(options) for choice, options in choices.items()}

        def sentence(pattern: str) -> str:
            text = _CHOICE.sub(lambda choice: chosen[choice[1]], pattern).format_map(slots)
            text = _A_BEFORE_VOWEL.sub("an", text)
            return f"{text[0].upper()}{text[1:]}."

        return [Item(sentence(p.premise), sentence(p.hypothesis), *p[2:]) for p in patterns]

    return draw


def _new_items(
    name: str, template: Template, chooser: random.Random, taken: set[tuple[str, str]]
) -> Sequence[Item]:
    for _ in range(_FAILED_DRAWS):
        items = template(chooser)
        pairs = [item[:2] for item in items]
        if taken.isdisjoint(pairs):
            taken.update(pairs)
            return items
    raise UsageError(f"The template '{name}' has run out of new pairs. Lower {option('size')}.")
