from ._arrays import Indices, Singles

class Layout:
    def __init__(self, net: Indices, quantiles: Singles, blocks: int, replicate: int) -> None: ...
