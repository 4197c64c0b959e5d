"""Large data files."""

import tempfile
from pathlib import Path

import numpy as np

from .timing import Rows, duration, peak_memory

_BLOCK = 100_000


def measure() -> Rows:
    random = np.random.default_rng(1)
    arms = random.choice(["current", "new"], _BLOCK)
    for name, outcomes in (
        ("yes/no", random.binomial(1, 0.03, _BLOCK)),
        ("all different", random.exponential(20, _BLOCK)),
    ):
        block = "".join(
            f"{row},{arm},{outcome:.7g}\n" for row, (arm, outcome) in enumerate(zip(arms, outcomes, strict=True))
        )
        for rows in (10**6, 10**7) if name == "yes/no" else (10**6,):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "rows.csv"
                with path.open("w") as file:
                    file.writelines(["id,arm,outcome\n", *[block] * (rows // _BLOCK)])
                seconds, megabytes = peak_memory(f"kbandit.summarize({str(path)!r}, 'arm', 'outcome')")
            yield (
                f"Summarise {rows:,} rows, outcomes {name}",
                f"{duration(seconds)}, {megabytes:.0f} MB",
                "bounded memory",
            )
