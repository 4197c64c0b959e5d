"""The names that `import kbandit` offers."""

from .analysis.at_truth import operating_characteristics
from .analysis.result import Progress, Result
from .analysis.run import run, run_live
from .analysis.strategy_result import StrategyResult
from .data.summarizing import summarize
from .data.summary import ArmSummary, Summary
from .errors import Cancelled, InputError
from .generators import finish
from .history.fitted_prior import fit_prior
from .history.past_tests import PastLift, PastTests, fit_lifts, past_tests
from .monitoring.advice import Advice, advise
from .monitoring.amend import amend, unlock
from .monitoring.assignment import assign
from .monitoring.following import Results
from .monitoring.lock import lock
from .monitoring.mailing import Assignment
from .monitoring.record import Amended
from .monitoring.results import read_export
from .monitoring.stated_lifts import Lift, MetricLifts
from .monitoring.today import Standing, today
from .monitoring.verdict import ArmFigures, Verdict, conclude
from .reporting import write_report
from .study.file import load_study, parse_study, save_study
from .study.log import LogEntry
from .study.model import Study
from .whatif.guardrail_costs import guardrail_costs
from .whatif.live import what_if
from .whatif.new_study import Plan, plan
from .whatif.replay import Replayed, replay
from .whatif.sweep import Finding, sweep
from .whatif.whole_weeks import WholeWeeks, whole_weeks
from .workers import Workers

__all__ = [
    "Advice",
    "Amended",
    "ArmFigures",
    "ArmSummary",
    "Assignment",
    "Cancelled",
    "Finding",
    "InputError",
    "Lift",
    "LogEntry",
    "MetricLifts",
    "PastLift",
    "PastTests",
    "Plan",
    "Progress",
    "Replayed",
    "Result",
    "Results",
    "Standing",
    "StrategyResult",
    "Study",
    "Summary",
    "Verdict",
    "WholeWeeks",
    "Workers",
    "advise",
    "amend",
    "assign",
    "conclude",
    "finish",
    "fit_lifts",
    "fit_prior",
    "guardrail_costs",
    "load_study",
    "lock",
    "operating_characteristics",
    "parse_study",
    "past_tests",
    "plan",
    "read_export",
    "replay",
    "run",
    "run_live",
    "save_study",
    "summarize",
    "sweep",
    "today",
    "unlock",
    "what_if",
    "whole_weeks",
    "write_report",
]
