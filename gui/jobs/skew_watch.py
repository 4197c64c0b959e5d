"""For a study that came from skewed amounts: replaying each final plan on them, unasked."""

from ...analysis.result import Result
from ...data.summary import Summary
from ...generators import finish
from ...notes import Option, worded
from ...whatif.skew_check import skew_check
from .background import Background, in_one_step


class SkewWatch(Background[tuple[str, ...]]):
    """Works in the background, so that the answer never waits for it."""

    def notes(self, result: Result | None, past: Summary | None) -> tuple[str, ...]:
        """Empty until the replay is done."""
        if not (result and result.is_final and past) or past.is_binary:
            self.forget()
            return ()
        found = self.get(
            past, result.study.inputs, in_one_step(lambda workers: finish(skew_check(result, past, workers)))
        )
        mend = "importing the file again offers that"
        return tuple(worded(note, lambda value: mend if isinstance(value, Option) else value) for note in found or ())
