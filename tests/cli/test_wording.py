"""The analyst's words and units: looks, their name for an item, money once, and no idle digits."""

import json
import re

import pytest

from kbandit import conclude, load_study, lock, parse_study, run, save_study
from kbandit.cli.main import main
from kbandit.presentation.display import Display
from kbandit.presentation.tables.plan import plan_table
from kbandit.presentation.text.headlines import headlines
from kbandit.study.file import to_document
from kbandit.study.units import Units
from kbandit.words import Noun, in_column, shortened, to_its_error
from tests.helpers import binary_study, log_of, study

SPLIT = {"kind": "split-then-commit"}
ODD = "<b>{0}&\\1"


def test_plan_takes_looks_and_words_and_rounds_what_it_estimates(tmp_path, capsys):
    rows = "".join(f"{'ab'[row % 2]},{row * 7.31 % 97:.2f}\n" for row in range(601))
    (past := tmp_path / "past.csv").write_text("arm,revenue\n" + rows)
    words = ["--item", "person", "--item-plural", "people", "--unit", "USD", "--save", str(tmp_path / "s.toml")]
    asked = ["plan", str(past), "--arm", "arm", "--outcome", "revenue", "--items", "9000", "--looks", "1"]
    assert main([*asked, *words]) == 0
    said, saved = " ".join(capsys.readouterr().out.split()), load_study(tmp_path / "s.toml")
    assert re.search(r"9,000 people the expected loss is at worst [\d,]+ USD, if", said)
    assert not re.search(r"\bitems?\b|units of", said, re.IGNORECASE)
    assert saved.experiment.batches == 2
    mean = sum(float(row.split(",")[1]) for row in rows.split()) / 601
    assert saved.experiment.baseline == pytest.approx(mean, abs=0.06)  # its standard error is 1.1
    assert max(len(repr(each)) for each in (saved.experiment.baseline, *(arm.variance for arm in saved.arms))) <= 5


def test_a_locked_plan_takes_any_word_for_its_items_as_text(tmp_path, capsys):
    locked = to_document(lock(binary_study(SPLIT, batches=3)))
    locked["experiment"]["item"] = ODD
    log = log_of((1, 0, 6000, 150), (1, 1, 6000, 300))
    save_study(named := parse_study(locked | {"log": [each.model_dump() for each in log]}), path := tmp_path / "s.toml")
    assert f"The log holds 12,000 {ODD}s, more than the 10,000 that were planned." in conclude(named).warnings
    for command in ("run", "advise", "conclude"):
        assert main([command, str(path)]) == 0
        said = " ".join(capsys.readouterr().out.split())
        assert f"{ODD}s" in said
        assert not re.search(r"\bitems?\b", said, re.IGNORECASE)


def test_a_blank_word_is_item_and_a_label_keeps_the_words_own_capitals():
    assert Noun.of("  ", "") == Noun()
    assert Noun.of("SMS", "SMS messages").put_in("Items a day, per item") == "SMS messages a day, per SMS"


def test_a_value_puts_every_loss_of_the_answer_in_money():
    """A value of 1,000 shifts each loss by three places, and leaves every other figure."""
    both = [SPLIT, {"kind": "fixed-test"}]
    plain, priced = (run(binary_study(both, batches=3, **more)) for more in ({}, {"value_per_unit": 1000.0}))
    before, after = (re.findall(r"\d[\d,]*(?:\.\d+)?", each.answer) for each in (plain, priced))
    ratios = [float(new.replace(",", "")) / float(old.replace(",", "")) for old, new in zip(before, after, strict=True)]
    assert sorted({round(each, 6) for each in ratios}) == [1, 1000]
    assert sum(each > 2 for each in ratios) >= 4  # the plan, the bound, the usual test, and the plan at its protection
    assert priced.best.worst.regret == plain.best.worst.regret
    card = headlines(priced, Display.of(priced), priced.best)[0]
    assert card.text == f"{to_its_error(1000 * plain.best.worst.regret, 0)} in money"
    assert "conversions" not in priced.answer + card.detail


@pytest.mark.parametrize(
    ("keys", "loss", "lift"),
    [
        ({"unit": "units of revenue", "value_per_unit": 1.0}, "50 USD", "USD per item"),
        ({}, "50 USD", "USD per item"),
        ({"unit": "grams", "value_per_unit": 3.0}, "150 USD", "grams per item"),
        ({"unit": "grams"}, "50 grams", "grams per item"),
    ],
)
def test_money_is_said_once(keys, loss, lift):
    units = Units.of(study(currency="USD", **keys))
    assert (units.loss_text(50), units.difference_unit) == (loss, lift)


def test_the_terminal_gives_each_margin_once_and_the_json_gives_them_all(tmp_path, capsys):
    save_study(uneven := binary_study(SPLIT, batches=4, worthwhile=0.004), path := tmp_path / "s.toml")
    result = run(uneven)
    table = plan_table(result.best.policy, result.units)
    cells = [cell for row in table.rows for cell in row if cell.startswith(("over", "under"))]
    assert len({len(cell.split(".")[1]) for cell in cells}) == 1
    assert any("−" in cell for cell in cells)
    assert main(["run", str(path)]) == 0
    assert capsys.readouterr().out.count(cells[0].split()[1]) == 1
    assert main(["run", str(path), "--json"]) == 0
    instructions = json.loads(capsys.readouterr().out)["strategies"][0]["instructions"]
    assert all(f"{cell.split()[1]} points at look" in instructions for cell in cells)


def test_digits():
    margins = [0.3162, 0.11, -0.00502, -0.0001]
    assert list(map(in_column(margins), margins)) == ["0.316", "0.110", "−0.005", "0.000"]
    assert list(map(shortened, (1e4 / 3, 1e10 / 3, 1234567.891, 0.1 + 0.2))) == [
        3333.3,
        3333333333,
        1234567.891,
        0.1 + 0.2,
    ]


def test_a_limit_on_the_batches_is_told_in_looks():
    with pytest.raises(ValueError, match="with an unknown variance, use at most 999 looks"):
        study((0, [0.5, 1.0]), {"kind": "minimax"}, batches=1001)
