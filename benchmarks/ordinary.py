"""Seeded, ordinary studies, in keys that every release since 0.2 reads."""

from typing import Any

import numpy as np

_ARMS = {2: 0.45, 3: 0.17, 4: 0.1, 5: 0.1, 6: 0.05, 8: 0.05, 12: 0.04, 20: 0.04}


def ordinary_study(seed: int) -> dict[str, Any]:
    """Rates or amounts, by dates or by items, with each further feature in a fifth to a half of the studies."""
    random = np.random.default_rng(seed)

    def chance(share: float) -> bool:
        return bool(random.random() < share)

    def between(low: float, high: float) -> float:
        return float(f"{np.exp(random.uniform(np.log(low), np.log(high))):.3g}")

    count, items = int(random.choice(list(_ARMS), p=list(_ARMS.values()))), round(between(2e4, 3e6))
    arms: list[dict[str, Any]] = [{"name": f"arm {arm}"} for arm in range(count)]
    experiment: dict[str, Any] = {"batches": round(between(3, 16)) + count // 4}
    if chance(0.6):
        experiment |= {"outcome": "binary", "baseline": (rate := between(0.01, 0.4))}
        variance = rate * (1 - rate)
    else:
        experiment["baseline"] = mean = between(1, 100)
        variance, is_unlike = (mean * between(0.5, 3)) ** 2, chance(0.4)
        for arm in arms:
            arm["variance"] = variance * (between(0.5, 2) if is_unlike else 1)
    error, study = (variance / items) ** 0.5, {"experiment": experiment, "arms": arms}
    if chance(0.5):
        days = int(random.choice([14, 21, 28, 35, 42, 56]))
        calendar = {"start": "2027-01-11", "days": days, "traffic": round(items / days)}
        calendar |= {"delay_days": int(random.integers(1, 5))} if chance(0.5) else {}
        study["calendar"] = calendar | ({"rollout_days": round(between(30, 365))} if chance(0.6) else {})
        experiment["batches"] = min(experiment["batches"], days - 5)
    else:
        experiment |= {"items": items} | ({"delay": 1} if chance(0.2) and experiment["batches"] > 3 else {})
        experiment |= {"rollout_items": round(items * between(1, 10))} if chance(0.3) else {}
    guardrails = {"harm": error * between(1, 5)} if chance(0.25) else {}
    study["guardrails"] = guardrails | ({"control_share": 0.1} if chance(0.12) else {})
    if chance(0.2):
        experiment["prior"] = {"family": "normal", "sd": error * between(2, 8)}
        experiment["goal"] = "average" if chance(0.5) else "worst"
    if chance(0.15):
        arms[0]["known"], experiment["stable"] = True, chance(0.6)
    return study


def described(study: dict[str, Any]) -> str:
    """Its shape in a few words."""
    experiment, calendar, arms = study["experiment"], study.get("calendar", {}), study["arms"]
    features = {
        "unlike variances": len({arm.get("variance") for arm in arms}) > 1,
        "calendar": calendar,
        "delay": "delay" in experiment or "delay_days" in calendar,
        "roll-out": "rollout_items" in experiment or "rollout_days" in calendar,
        "harm": "harm" in study["guardrails"],
        "holdback": "control_share" in study["guardrails"],
        f"prior ({experiment.get('goal')})": "prior" in experiment,
        "known arm" + " (stable)" * experiment.get("stable", False): "known" in arms[0],
    }
    shape = [f"{len(arms)} arms", "a rate" if "outcome" in experiment else "amounts", f"K = {experiment['batches']}"]
    return ", ".join([*shape, *(name for name, applies in features.items() if applies)])
