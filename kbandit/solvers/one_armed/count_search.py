"""The best whole-number thresholds, and the batch sizes that suit them, by local search.

A worst case has several peaks, and a move at one look lowers one as it raises another. So the effects of single moves
are added up to find the promising pairs, and only those are tried.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...workers import Workers
from ..schedule import Sizing
from .counts import CountRecursion, CountRule, Looks

Score = Callable[[Floats], Floats]
"""From regret at the recursion's means, along the last axis, to what is minimised."""
_Move = tuple[int, int, int]  # a look, its items and its threshold

_SECONDS = 0.5  # of counted work for a whole search
_STRETCHES = (0.01, 0.03, 0.08, 0.2, 0.45)  # by which a look is moved, in logs
_COARSE_VARIANCE = 100  # of a look's count: beyond it, whole numbers cost under 0.1%
_MOST_MOVING = 8  # looks, from the first: the early ones have the fewest events
_PAIRS_TRIED = 6
_LEAST_GAIN = 1e-4


@dataclass
class CountSearch:
    """Without a `sizing`, only the thresholds move."""

    recursion: CountRecursion
    score: Score
    sizing: Sizing | None
    workers: Workers
    _spent: float = 0.0

    def improve(self, start: CountRule) -> Iterator[CountRule]:
        """Better and better rules. The first look's threshold matters most, so its neighbours are started from too."""
        best, each = float(self.score(self.recursion.regret(start))), sum(self.recursion.seconds(start.looks)) / 3
        for first in (start, *self._other_starts(start)):
            for rule, loss in self._descend(first, each):
                if loss < best * (1 - _LEAST_GAIN):
                    best = loss
                    yield rule

    def _other_starts(self, rule: CountRule) -> Iterator[CountRule]:
        if not (self.sizing and rule.thresholds and self._is_coarse(rule.looks.seen[0], _COARSE_VARIANCE / 8)):
            return
        rate = self.recursion.rates.base
        for events in (-1, 1):  # one of the rarer outcome fewer or more, with the items that it takes
            items = round(events / min(rate, 1 - rate))
            move = 0, rule.looks.handed[0] + items, rule.thresholds[0] + (events if rate <= 0.5 else items - events)
            if moved := self._moved(rule, move):
                yield moved

    def _descend(self, rule: CountRule, each: float) -> Iterator[tuple[CountRule, float]]:
        regret = self.recursion.regret(rule)
        while self._spent < _SECONDS:
            tried = {move: moved for move in self._moves(rule) if (moved := self._moved(rule, move))}
            if not tried:
                return
            moves, rules = list(tried), list(tried.values())
            regrets = list(self._regrets(rules))
            for one, other in self._promising(moves, np.array(regrets), regret):
                if both := self._moved(rule, moves[one], moves[other]):
                    rules.append(both)
            regrets += self._regrets(rules[len(regrets) :])
            self._spent += each * len(rules)
            losses = self.score(np.array(regrets))
            if losses.min() >= self.score(regret) * (1 - _LEAST_GAIN):
                return
            rule, regret = rules[losses.argmin()], regrets[losses.argmin()]
            yield rule, float(losses.min())

    def _regrets(self, rules: list[CountRule]) -> Iterator[Floats]:
        for rule in rules:
            self.workers.check()
            yield self.recursion.regret(rule)

    def _promising(self, moves: list[_Move], regrets: Floats, here: Floats) -> Iterator[tuple[int, int]]:
        looks = np.array([move[0] for move in moves])
        ones, others = np.nonzero(looks[:, None] < looks)
        order = self.score(regrets[ones] + regrets[others] - here).argsort()[:_PAIRS_TRIED]
        return zip(ones[order], others[order], strict=True)

    def _is_coarse(self, seen: int, variance: float = _COARSE_VARIANCE) -> bool:
        return seen * self.recursion.rates.base * (1 - self.recursion.rates.base) < variance

    def _moves(self, rule: CountRule) -> Iterator[_Move]:
        rate, looks = self.recursion.rates.base, rule.looks
        for look in [look for look, seen in enumerate(looks.seen) if seen and self._is_coarse(seen)][:_MOST_MOVING]:
            handed, seen, most = looks.handed[look], looks.seen[look], rule.thresholds[look]
            yield from ((look, handed, most + step) for step in (-1, 1))
            for end in self._ends(looks, look):
                moved = max(int(self.recursion.bandit.world.seen(np.array(end))), 1)
                same = moved * rate + (most + 0.5 - seen * rate) * math.sqrt(moved / seen) - 0.5  # in standard errors
                yield from ((look, end, count) for count in (math.floor(same), math.floor(same) + 1))

    def _ends(self, looks: Looks, look: int) -> list[int]:
        """Other numbers of items after which this look may come."""
        if not self.sizing:
            return []
        here = np.array(looks.handed)
        stretched = (here * np.exp(side * by * (here == here[look])) for by in _STRETCHES for side in (-1, 1))
        found = [self.sizing.sizes(each / self.sizing.items) for each in stretched]
        found += self.sizing.neighbours(self._sizes(looks.handed))
        return sorted({sum(sizes[: look + 1]) for sizes in found} - {looks.handed[look]})

    def _sizes(self, handed: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(
            end - start for start, end in zip((0, *handed), (*handed, self.recursion.bandit.items), strict=True)
        )

    def _moved(self, rule: CountRule, *moves: _Move) -> CountRule | None:
        """None if the sizes are not allowed, or a threshold is no count."""
        ends, thresholds, looks = list(rule.looks.handed), list(rule.thresholds), rule.looks
        for look, end, most in moves:
            ends[look], thresholds[look] = end, most
        if self.sizing and tuple(ends) != looks.handed:
            sizes = self._sizes(tuple(ends))
            if self.sizing.sizes(np.array(ends) / self.sizing.items) != sizes:
                return None
            looks = Looks.of(replace(self.recursion.bandit, sizes=sizes))
        if not all(-1 <= most <= seen - (not seen) for most, seen in zip(thresholds, looks.seen, strict=True)):
            return None
        return CountRule(looks, tuple(thresholds))
