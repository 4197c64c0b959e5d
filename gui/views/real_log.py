"""The real experiment so far, for the views that read the log and do not edit it."""

import datetime

from ...analysis.result import Result
from ...monitoring.following import Following, follow_study
from ...monitoring.lock import rule_within
from ..jobs.background import Background, in_one_step


class RealLog(Background[Following]):
    """Follows the locked rule at once, and any other when the comparison has settled it."""

    def following(self, result: Result) -> Following | None:
        study = result.study
        if not (study.log and (study.plan or result.is_final)):
            self.forget()
            return None
        work = in_one_step(lambda _: follow_study(study, rule=rule_within(result)))
        return self.get(self, (study, datetime.date.today()), work)
