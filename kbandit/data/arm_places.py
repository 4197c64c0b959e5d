"""Which of the study's arms each of an export's is."""

import re
from collections.abc import Sequence

from ..errors import InputError
from ..notes import Note, Option
from ..study.model import Study
from ..words import fold, listed
from .aggregate.sums import Sums
from .layout import Layout
from .summary import CONTROLS


def arm_places(sums: Sums, layout: Layout, study: Study, notes: list[str]) -> dict[str, int]:
    """By folded name. Files or columns that are not called just as the arms are matched to them, with a note."""
    own = study.arm_places
    filled = {arm for (_, arm), tally in sums.tallies.items() if tally.rows}
    if not (strange := [name for arm, name in sums.arms.items() if arm in filled and arm not in own]):
        return own
    if not layout.arm and len(sums.arms) == len(own) and not own.keys() & sums.arms.keys():
        keys = list(
            dict.fromkeys(fold(layout.renamed(name)) for name in layout.arm_names) if layout.is_wide else sums.arms
        )
        if found := _matched(keys, list(own)):
            places, how = found
            pairs = listed(
                [f"{sums.arms[key]!r} is “{study.arms[at].name}”" for key, at in zip(keys, places, strict=True)]
            )
            notes.append(Note("arms-by-order", "The arms were matched {how}: {pairs}.", how=how, pairs=pairs))
            return dict(zip(keys, places, strict=True))
    text = "has {strange}, but the study's arms are {own}. If an arm was renamed, give {alias}"
    absent = next((arm.name for arm in study.arms if fold(arm.name) not in filled), None)
    values = {
        "strange": listed(list(map(repr, strange)), 4),
        "own": listed([repr(arm.name) for arm in study.arms]),
        "alias": Option("alias", repr(f"{strange[0]}={absent or 'ARM'}")),
    }
    if layout.arm and absent is None:
        text += "; if it is no arm, leave it out ({skip})"
        values["skip"] = Option("skip", repr(strange[0]))
    raise InputError(Note("strange-arm", text, **values), source=sums.source)


def _matched(names: Sequence[str], arms: Sequence[str]) -> tuple[list[int], str] | None:
    """Each name's arm: the one that it alone shares a word with, and the rest in order. None if two claim one arm."""
    words, meant = _own_words(names), _own_words(arms)
    if not any(each & set(CONTROLS) for each in meant):  # the first arm is the control, whatever it is called
        meant[0] |= set(CONTROLS)
    claims = [[at for at, each in enumerate(meant) if each & own] for own in words]
    settled = [each[0] for each in claims if each]
    if any(each[1:] for each in claims) or len(set(settled)) < len(settled):
        return None
    rest = (at for at in range(len(arms)) if at not in settled)
    how = "by their names" if len(settled) >= len(arms) - 1 else "in the order given"
    return [each[0] if each else next(rest) for each in claims], how


def _own_words(names: Sequence[str]) -> list[set[str]]:
    """Each name's words and numbers that no other name has."""
    words = [set(re.findall(r"[^\W\d_]+|\d+", name)) for name in names]
    return [own.difference(*words[:at], *words[at + 1 :]) for at, own in enumerate(words)]
