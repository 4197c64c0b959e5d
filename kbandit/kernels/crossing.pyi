from ._arrays import Doubles, Longs

def crossing_chances(
    spreads: Doubles, steps: Doubles, spacings: Doubles, strides: Longs, lower: Doubles, upper: Doubles, means: Doubles
) -> Doubles: ...
