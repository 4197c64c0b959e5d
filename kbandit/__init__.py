"""Split N items among rival methods in K batches, and lose least in the worst case."""

from .analysis.advice import Advice, advise
from .analysis.plan import Plan, fit_prior, plan
from .analysis.replay import Replayed, replay
from .analysis.result import Progress, Result
from .analysis.run import run, run_live
from .analysis.sweep import Finding, sweep
from .data.summary import ArmSummary, Summary, summarize
from .errors import Cancelled, InputError
from .strategies.result import StrategyResult
from .study.file import load_study, parse_study, save_study
from .study.model import LogEntry, Study
from .workers import Workers, finish

__all__ = [
    "Advice",
    "ArmSummary",
    "Cancelled",
    "Finding",
    "InputError",
    "LogEntry",
    "Plan",
    "Progress",
    "Replayed",
    "Result",
    "StrategyResult",
    "Study",
    "Summary",
    "Workers",
    "advise",
    "finish",
    "fit_prior",
    "load_study",
    "parse_study",
    "plan",
    "replay",
    "run",
    "run_live",
    "save_study",
    "summarize",
    "sweep",
]
