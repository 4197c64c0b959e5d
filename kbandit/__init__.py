"""Split N items among rival methods in K batches, and lose least in the worst case."""

from .analysis.plan import Plan, plan
from .analysis.result import Progress, Result
from .analysis.run import run, run_live
from .data.summary import ArmSummary, Summary, summarize
from .errors import Cancelled, InputError
from .strategies.result import StrategyResult
from .study.file import load_study, parse_study, save_study
from .study.model import Study
from .workers import Workers, finish

__all__ = [
    "ArmSummary",
    "Cancelled",
    "InputError",
    "Plan",
    "Progress",
    "Result",
    "StrategyResult",
    "Study",
    "Summary",
    "Workers",
    "finish",
    "load_study",
    "parse_study",
    "plan",
    "run",
    "run_live",
    "save_study",
    "summarize",
]
