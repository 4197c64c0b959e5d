"""What a report says, apart from how it looks."""

from datetime import date

from ...about import version
from ...analysis.result import Result
from ...analysis.same_truth import at_truth_of
from ...analysis.strategy_result import StrategyResult
from ...monitoring.following import Following
from ...monitoring.verdict import verdict_of
from ...words import day_text
from ...workers import Workers
from .method import method_parts
from .parts import Part, Report
from .plan import plan_details, plan_summary
from .risks import guardrails_parts
from .verdict import verdict_details, verdict_summary


def report_of(result: Result, following: Following | None, workers: Workers, is_summary: bool = False) -> Report:
    """Once there is a log, the first page gives the verdict, and the plan's own page moves to the appendix."""
    study, verdict = result.study, verdict_of(following) if following and following.history.study.log else None
    plan = plan_in(result, following)
    brief, whole = (Part(), Part()) if verdict and is_summary else guardrails_parts(result, plan, workers)
    kind = "Plan for approval" if verdict is None else "Interim result" if verdict.interim else "Result"
    kind += ", held" * bool(verdict and verdict.holds)
    details: tuple[Part, ...] = ()
    if verdict and following:
        summary = verdict_summary(verdict, following)
        details = () if is_summary else verdict_details(verdict, following)
    else:
        summary = plan_summary(result, plan, brief)
    if not is_summary:
        compared = at_truth_of(result, plan, workers)
        details += (*plan_details(result, plan, compared, whole, workers, verdict is not None), *method_parts(result))
    stamp = f"{kind} · {day_text(_today(following), with_year=True)} · {version().partition(' (')[0]}"
    return Report(study.title or "Experiment", stamp, summary, details)


def plan_in(result: Result, following: Following | None) -> StrategyResult:
    """The locked plan; without one, the rule that the log followed or else the recommended one."""
    if result.study.plan or not (following and following.history.study.log):
        return result.ranking[0].followable if result.ranking else result.lead
    return next((each for each in result.with_alternatives if each.name == following.name), result.lead)


def _today(following: Following | None) -> date:
    if following and (dates := following.history.dates):
        return dates.timetable.date(dates.today)
    return date.today()
