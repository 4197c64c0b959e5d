from ._arrays import Doubles

def least_within(
    costs: Doubles, tolls: Doubles, levels: Doubles, slopes: Doubles, bends: Doubles
) -> tuple[Doubles, Doubles]: ...
