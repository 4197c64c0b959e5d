"""Plans made from half of Upworthy's tests, replayed on the other half: `python -m benchmarks.backtest FILE`.

An observed lift is mostly noise, so the held-out tests' true lifts are drawn from their posteriors under a prior of no
assumed shape: the maximum-likelihood mixture (Kiefer and Wolfowitz, 1956) of those tests alone.
"""

import sys
from collections.abc import Sequence

import numpy as np

import kbandit
from kbandit import PastLift
from kbandit.arrays import Floats
from kbandit.policies.playing import model_sampler, play_to_end
from kbandit.solvers.bandit import gaps_to_best

_ITEMS, _BATCHES = 100_000, 5
_DRAWS, _RESAMPLES, _STEPS = 8, 24, 300


def true_rates(lifts: Sequence[PastLift], random: np.random.Generator) -> Floats:
    """[draw, arm] for some draws of each lift, about its own test's level."""
    estimates, errors, levels = np.array([(each.estimate, each.error, each.level) for each in lifts]).T
    grid = 0.004 * np.sinh(np.linspace(np.arcsinh(estimates.min() / 0.004), np.arcsinh(estimates.max() / 0.004), 121))
    likelihoods, weights = np.exp(-0.5 * ((estimates[:, None] - grid) / errors[:, None]) ** 2), np.ones(len(grid))
    for _ in range(_STEPS):
        weights *= (1 / (likelihoods @ weights)) @ likelihoods / len(lifts)
    posteriors = np.cumsum(likelihoods * weights, axis=1)
    places = (random.random((_DRAWS, len(lifts), 1)) * posteriors[:, -1:] > posteriors).sum(axis=2)
    middles = levels + estimates / 2  # which the noise in the lift leaves alone
    return np.clip(middles[:, None] + grid[places][..., None] * [-0.5, 0.5], 0, 1).reshape(-1, 2)


def main(path: str) -> None:
    lifts, random = kbandit.past_tests(path, "id", "question", "clicks", "impressions").lifts, np.random.default_rng(1)
    tests = random.permutation(sorted({each.test for each in lifts})).tolist()
    fitted = set(tests[: len(tests) // 2])
    past, held = ([each for each in lifts if (each.test in fitted) == side] for side in (True, False))
    prior, rate = kbandit.fit_lifts(past, True).prior, round(float(np.mean([each.level for each in past])), 4)
    experiment = {"items": _ITEMS, "batches": _BATCHES, "outcome": "binary", "baseline": rate, "prior": prior}
    arms = [{"name": "statement"}, {"name": "question"}]
    result = kbandit.run(kbandit.parse_study({"experiment": experiment | {"goal": "average"}, "arms": arms}))
    samples = [held, *([held[at] for at in random.integers(len(held), size=len(held))] for _ in range(_RESAMPLES))]
    truths = [result.units.standard_means(true_rates(each, random)) for each in samples]
    print(f"{len(past):,} lifts give {prior} at a rate of {rate}; {len(held):,} are held out.\n")
    print("| Strategy | Predicted | Replayed |\n|---|---|---|")
    for strategy in result.strategies:
        policy, losses = strategy.policy, []
        for means in truths:
            given = play_to_end(policy, model_sampler(policy, means, random), len(means), random, lambda: None).given
            losses.append((given * gaps_to_best(means)).sum(axis=1).mean() * result.units.scale)
        assert strategy.average
        print(
            f"| {strategy.name} | {strategy.average.regret:.1f} | {losses[0]:.1f} ± {np.std(losses[1:], ddof=1):.1f} |"
        )


if __name__ == "__main__":
    main(sys.argv[1])
