"""What a study may ask for. Anything past these is refused before work starts."""

ITEMS = 10**12
ARMS = 100
BATCHES = 10_000
DAYS = 3_660
"""Of an experiment, and of its roll-out: ten years."""
ROLLOUT_RATIO = 10_000
"""Of the roll-out's items to the experiment's."""
STRATEGIES = 20
RUNS = 10**9
CURVE_POINTS = 1_000
NOUN_LENGTH = 30
NAME_LENGTH = 200
SENTENCE_LENGTH = 2_000
AMENDMENTS = 200
METRICS = 20
MAGNITUDE = 1e100
"""Of any mean or variance; the smallest variance is its inverse."""
VARIANCE_RATIO = 1e12
STANDARD_DIFFERENCE = 1e9
"""Of a difference, in √(D/N); the narrowest range is its inverse."""
STANDARD_DRIFT = 1e4
"""Of a trend or cycle, in √(D/N); beyond it single precision would blur the arms' differences."""
BASELINE_ERROR = 2_000
"""Of a known arm's squared error, in units of the other arms' least variance over N."""
LOG_ROWS = 20_000
BATCH_NUMBER = 10**9
SCENARIOS = 12
SWEEP_POINTS = 100_000
DELAY = 100
WHOLE_BATCH_RULE_BATCHES = 500
"""Of the Bayes and minimax rules that give whole batches to two unknown arms."""
PRIOR_POINTS = 200
UNKNOWN_VARIANCE_BATCHES = 1_000
UNKNOWN_VARIANCE_RATIO = 1e4
FILE_BYTES = 20 * 10**6
