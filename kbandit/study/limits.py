"""What a study may ask for. Anything past these is refused before work starts."""

ITEMS = 10**12
ARMS = 100
BATCHES = 10_000
STRATEGIES = 20
RUNS = 10**9
CURVE_POINTS = 1_000
NAME_LENGTH = 200
MAGNITUDE = 1e100
"""Of any mean or variance; the smallest variance is its inverse."""
VARIANCE_RATIO = 1e12
STANDARD_DIFFERENCE = 1e9
"""Of a difference, in √(D/N); the narrowest range is its inverse."""
FILE_BYTES = 5 * 10**6
