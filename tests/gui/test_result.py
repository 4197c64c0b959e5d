from kbandit import LogEntry, lock
from tests.helpers import study


def test_a_winner_that_trailed_when_the_first_arm_went_has_its_later_results_shown(drive):
    rule = {"kind": "split-then-commit", "boundary": [2.5, 0.0]}
    locked = lock(study((1.0, 1.0, 1.0), rule, {"runs": 200}, items=1800, batches=3))
    rows = [(1, 0, 200, 0), (1, 1, 200, 100), (1, 2, 200, 110), (2, 1, 300, 200), (2, 2, 300, 140)]
    log = tuple(LogEntry(batch=at, arm=f"arm {arm}", items=items, total=total) for at, arm, items, total in rows)
    user = drive(locked.model_copy(update={"log": log}))
    user.result()
    view = user.view("Result")
    assert [row[1:3] for row in view.table.table.rows[1:]] == [("200", "0.5"), ("200", "0.55")]
    assert view.answer.text() == "“arm 1” is the winner."
    assert view.reading.text().endswith("Others went on: “arm 1” 0.6 over 500 items and “arm 2” 0.5 over 500 items.")
