"""Finished results, so that going back to a study costs nothing."""

from dataclasses import replace

from ...analysis.result import Result
from ...recent import Recent
from ...study.model import Study

_MOST_CACHED = 24


class ResultCache:
    """The latest finished results, by their studies' inputs."""

    def __init__(self) -> None:
        self._results: Recent[Result] = Recent(_MOST_CACHED)

    def get(self, study: Study) -> Result | None:
        found = self._results.get(study.inputs)
        return found and replace(found, study=study)

    def put(self, result: Result) -> None:
        self._results.put(result.study.inputs, result)
