"""Which arm the others are compared with."""

import re
from dataclasses import replace

from ..data.summary import Summary
from ..notes import Note, Option
from ..words import fold

_NAMES = ("control", "original", "baseline")


def with_control_first(summary: Summary) -> Summary:
    """Unless the user has chosen, an arm that is called the control goes first, and a note says so."""
    if summary.has_control:
        return summary
    # The bare word before such names as "Control group", but never "no control".
    patterns = [*_NAMES, *(rf"(?!no[nt]?\b)(.*[\W_])?{name}([\W_].*)?" for name in _NAMES)]
    for pattern in patterns:
        if len(found := [arm for arm in summary.arms if re.fullmatch(pattern, fold(arm.name))]) == 1:
            arms = (found[0], *(arm for arm in summary.arms if arm is not found[0]))
            template = "“{name}” is taken as the control and put first; {option} names another."
            note = Note("guessed-control", template, name=found[0].name, option=Option("control"))
            return replace(summary, arms=arms, notes=(*summary.notes, note), has_control=True)
    return summary
