import pytest

from kbandit import Workers, finish, run, run_live, sweep
from kbandit.analysis.assess import Solved
from kbandit.strategies.split_then_commit import SplitThenCommit
from tests.helpers import study

PLAN = {"kind": "split-then-commit", "schedule": "optimal"}


@pytest.fixture
def searches(monkeypatch):
    made, designs = [], SplitThenCommit.designs
    monkeypatch.setattr(SplitThenCommit, "designs", lambda *given: made.append(1) or designs(*given))
    return made


def test_an_edit_solves_again_only_what_it_touches_and_gives_the_same_result(searches):
    solved = Solved()
    for a, ratio, items, total in ((0.3, 1, 9000, 1), (0.5, 1, 9000, 1), (0.5, 2, 9000, 1), (0.5, 2, 9500, 2)):
        setting = study(
            (1.0, 1.0), [PLAN, {"kind": "bather", "a": a}], {"true_variance_ratio": ratio}, items=items, batches=4
        )
        found = finish(run_live(setting, Workers(1), solved=solved))
        assert len(searches) == total
        assert found.to_json() == run(setting, 1).to_json()
        searches.pop()


def test_a_sweep_of_one_strategys_setting_solves_the_others_once(searches):
    found = sweep(study((1.0, 1.0), [PLAN, {"kind": "bather", "a": 0.3}], batches=4), {"a": [0.2, 0.3, 0.4]}, threads=1)
    assert len(searches) == 1
    assert [len({findings[index].worst_regret for _, findings in found}) for index in (0, 1)] == [1, 3]
