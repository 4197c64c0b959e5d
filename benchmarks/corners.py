"""The studies that are known to be slow, against the last release."""

from typing import Any

from .revisions import before_and_now
from .timing import Rows, duration


def _many(arms: int, batches: int, **experiment: Any) -> dict[str, Any]:
    usual = {"items": 150_000 * arms, "batches": batches, "outcome": "binary", "baseline": 0.05}
    return {"experiment": usual | experiment, "arms": [{"name": str(arm)} for arm in range(arms)]}


def _minimax(batches: int, arms: list[dict[str, Any]], strategy: dict[str, str], **experiment: Any) -> dict[str, Any]:
    return {
        "experiment": {"items": 10**6, "batches": batches, "largest_difference": 0.005} | experiment,
        "arms": [{"name": str(arm)} | keys for arm, keys in enumerate(arms)],
        "strategies": [{"kind": "minimax"} | strategy],
    }


_ONE_ARM: list[dict[str, Any]] = [{"known": True}, {"variance": [0.25, 1.0]}]
_CORNERS = {
    "8 arms, the average over a prior": _many(8, 10, prior={"family": "normal", "sd": 0.002}, goal="average"),
    "8 arms, a holdback": _many(8, 10) | {"guardrails": {"control_share": 0.1}},
    "Minimax with best sizes, stable, a delay": _minimax(
        10, [{"variance": 1.0}] * 2, {"schedule": "optimal"}, stable=True, delay=1
    ),
    "Relative minimax, K = 30": _minimax(30, _ONE_ARM, {"criterion": "relative"}),
    "Relative minimax, K = 500": _minimax(500, _ONE_ARM, {"criterion": "relative"}),
    "40 arms, K = 200, a delay": _many(40, 200, delay=2),
    "A report on 10 arms": _many(10, 12),
    "A report on 16 arms, with a calendar and a cap on harm": {
        "experiment": {"batches": 10, "outcome": "binary", "baseline": 0.08},
        "calendar": {"start": "2027-01-11", "days": 42, "traffic": 30_000, "delay_days": 2, "rollout_days": 90},
        "arms": [{"name": str(arm)} for arm in range(16)],
        "guardrails": {"harm": 0.001},
    },
}


def measure() -> Rows:
    for name, study in _CORNERS.items():
        ((before, now),) = before_and_now([study], is_report="report" in name)
        yield name, f"{before / now:.3g}×; {duration(now)} against {duration(before)}", "3×"
