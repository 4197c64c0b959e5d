"""Finished results, so that going back to a study costs nothing."""

from collections import OrderedDict
from dataclasses import replace

from ..analysis.result import Result
from ..study.model import Study

_MOST_CACHED = 24


class ResultCache:
    """The latest finished results, by their studies' inputs."""

    def __init__(self) -> None:
        self._results: OrderedDict[str, Result] = OrderedDict()

    def get(self, study: Study) -> Result | None:
        if (found := self._results.get(inputs := study.inputs)) is None:
            return None
        self._results.move_to_end(inputs)
        return replace(found, study=study)

    def put(self, result: Result) -> None:
        self._results[result.study.inputs] = result
        if len(self._results) > _MOST_CACHED:
            self._results.popitem(last=False)
