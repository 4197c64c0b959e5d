"""Rebuilds the table in docs/validation.md from the bundled figures: `make validation`."""

from collections.abc import Iterator
from pathlib import Path

from kbandit.resources import EXAMPLES

from kbandit import load_study, run

_PAGE = Path(__file__).parents[1] / "docs" / "validation.md"
_START, _END = "<!-- made by `make validation` -->\n", "<!-- end -->\n"


def _rows() -> Iterator[str]:
    yield "| Example | Strategy | Published | Ours | ± error | At d | Method |\n|---|---|---|---|---|---|---|\n"
    for path in [*sorted((EXAMPLES / "paper-figures").iterdir()), EXAMPLES / "optimal-two-arms.toml"]:
        result = run(load_study(path))
        for each in result.strategies:
            # Where an example asks only for its curve, its peak stands in for the worst case.
            top, curve = each.curve.regret.argmax(), each.curve
            peak = (curve.regret[top], curve.error[top], curve.difference[top])
            regret, error, difference = (
                (each.worst.regret, each.worst.error, each.worst.difference)
                if each.worst and not result.study.analysis.means
                else peak
            )
            a = f" ({', '.join(f'{a:.3f}' for a in dict.fromkeys(each.a))})" if each.a and each.prior else ""
            cells = (
                result.study.title,
                each.name + a,
                f"{each.published / result.scale:g}" if each.published else "",
                f"{regret / result.scale:.{4 if error > 5e-5 * result.scale else 5}f}",
                f"{error / result.scale:.0e}",
                f"{difference / result.units.difference / 2:.2f}",
                each.method,
            )
            yield f"| {' | '.join(cells)} |\n"


if __name__ == "__main__":
    before, rest = _PAGE.read_text("utf-8").split(_START)
    _PAGE.write_text(before + _START + "".join(_rows()) + _END + rest.split(_END)[1], "utf-8")
