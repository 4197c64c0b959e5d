import copy
import random
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import tomli_w

from kbandit import InputError, load_study, parse_study, save_study
from kbandit.study.file import to_document
from kbandit.study.toml_editing import rewritten
from tests.helpers import study

BY_HAND = """\
# Agreed with Ann.

title = 'Spring # 2'

[[arms]]  # today's page
name = "A"
variance = 1

[experiment]
batches = 4    # Mondays
items   = 10_000
# trend = 0.1
stable = true

# The challenger
[[arms]]
variance = 2e0
name = 'B'

# First choice
[[strategies]]
kind = "bayes"
prior = {sd=0.02, family="normal"}

# For comparison
[[strategies]]
kind = "bayes"
prior = "uniform"

# Outage at noon
[[log]]
batch = 1
arm = "A"
items = 1_250
date = 2027-01-11

# Checked twice
[[log]]
batch = 1
arm = "B"
items = 1_250

# The end
"""
OUTAGE = BY_HAND[BY_HAND.index("# Outage") : BY_HAND.index("# Checked")]
FIRST = BY_HAND[BY_HAND.index("# First") : BY_HAND.index("# For comp")]
SECOND = BY_HAND[BY_HAND.index("# For comp") : BY_HAND.index("# Outage")]
ROW = {"batch": 2, "arm": "A", "items": 5}

ODD = '''\
"a.b" . 'c' = 1 # dotted
"a.b".d.e = """two
[lines] # ""\\" """"
literal = \'\'\'it's\'\'\'\'
when = 2027-01-11 10:00:00 # a space
list = [ # opening
  1 # before the comma
  , [2, "]"], # nested
  # above
  { x.y = 1, x.z = [], w = "}" }]
[deep.er.still]
  k = 0x10
[[rows]]
n = 1
[other]
[rows.sub]
m = {}
[[rows.more]]
[[rows]]
n = 2
[deep.also]
k = [1,2,3]'''


def saved_after(change, path, text=BY_HAND):
    path.write_bytes(text.encode())
    document = to_document(load_study(path))
    change(document)
    save_study(parse_study(document), path)
    assert load_study(path) == parse_study(document)
    return path.read_bytes().decode()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("change", "before", "after"),
    [
        (lambda _: None, "", ""),
        (lambda d: d["experiment"].update(batches=5), "batches = 4 ", "batches = 5 "),
        (lambda d: d["experiment"].pop("stable"), "stable = true\n", ""),
        (lambda d: d["experiment"].update(delay=1), "stable = true\n", "stable = true\ndelay = 1\n"),
        (lambda d: d.update(notes="x\ny"), "# 2'\n", '# 2\'\nnotes = "x\\ny"\n'),
        (lambda d: d["arms"][1].update(name="C"), "'B'", '"C"'),
        (lambda d: d["strategies"][0]["prior"].update(sd=0.5), "sd=0.02", "sd=0.5"),
        (lambda d: d["strategies"].reverse(), FIRST + SECOND, SECOND + FIRST),
        (lambda d: d["log"].pop(0), OUTAGE, ""),
        (lambda d: d["log"][0].update(total=3.5), "-11\n", "-11\ntotal = 3.5\n"),
        (lambda d: d["log"].append(ROW), "\n# The end", '\n[[log]]\nbatch = 2\narm = "A"\nitems = 5\n\n# The end'),
        (lambda d: d.update(analysis={"seed": 3}), "# The end\n", "# The end\n\n[analysis]\nseed = 3\n"),
    ],
)
def test_saving_changes_only_what_changed(change, before, after, line_end, tmp_path):
    saved = saved_after(change, tmp_path / "study.toml", BY_HAND.replace("\n", line_end))
    assert saved == BY_HAND.replace(before, after).replace("\n", line_end)


def test_a_comment_stays_with_a_row_that_is_edited_while_another_goes(tmp_path):
    saved = saved_after(lambda d: d.update(log=[d["log"][1] | {"items": 7}]), tmp_path / "study.toml")
    assert saved == BY_HAND.replace(OUTAGE, "").replace("1_250", "7")


def test_rows_of_an_inline_list_keep_their_comments():
    text = "log = [\n  # first\n  {n=1}, # one\n  {n=2}, # two\n  {n=3} # three\n]\n"
    edited = rewritten(text, tomllib.loads(text), {"log": [{"n": 1, "m": 0}, {"n": 3}, {"n": 4}]})
    assert edited == "log = [\n  # first\n  {n=1, m = 0}, # one\n  {n=3}, # three\n  { n = 4 }\n]\n"


def random_value(chance, depth=0):
    kind = chance.randrange(6 if depth < 3 else 3)
    if kind < 3:
        return [chance.randrange(2, 5), chance.random(), chance.choice(["", "#]}\"'\n\\", "long " * 30])][kind]
    if kind == 3:
        return {chance.choice(["n", "k", "é ."]): random_value(chance, depth + 1) for _ in range(chance.randrange(4))}
    parts = [random_value(chance, depth + 1) for _ in range(chance.randrange(4))]
    return parts if kind == 4 else [{"n": part} for part in parts]


def mutate(chance, value):
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    key, roll = chance.choice(keys) if keys else None, chance.random()
    if keys and isinstance(value[key], dict | list) and roll < 0.7:
        mutate(chance, value[key])
    elif keys and (roll := chance.random()) < 0.3:
        del value[key]
    elif keys and roll < 0.5:
        value[key] = random_value(chance)
    elif isinstance(value, dict):
        value[chance.choice("pqr")] = random_value(chance)
    elif roll < 0.7:
        chance.shuffle(value)
    else:
        value.insert(chance.randrange(len(value) + 1), {"n": random_value(chance)})


@pytest.mark.parametrize(
    "text",
    [BY_HAND, ODD, tomli_w.dumps(tomllib.loads(BY_HAND)), Path(__file__).with_name("format-1.toml").read_text("utf-8")],
    ids=["by hand", "odd", "released", "every key"],
)
def test_any_edit_of_any_layout_reads_back(text):
    chance = random.Random(1)
    for _ in range(150):
        edited, old = text, tomllib.loads(text)
        for _ in range(2):
            new = copy.deepcopy(old)
            for _ in range(chance.randrange(1, 7)):
                mutate(chance, new)
            edited = rewritten(edited, old, new)
            old = tomllib.loads(edited)
            assert old == new


def test_a_study_with_a_wrong_value_keeps_its_comments_and_other_text_is_replaced(tmp_path):
    path, good = tmp_path / "study.toml", parse_study(tomllib.loads(BY_HAND))
    path.write_text(BY_HAND.replace("batches = 4", "batches = -4"))
    save_study(good, path)
    assert re.findall("#.*", path.read_text()) == re.findall("#.*", BY_HAND)
    path.write_text("# not = = a study\n[")
    save_study(good, path)
    assert load_study(path) == good


def test_a_study_that_would_not_open_again_is_not_saved(tmp_path):
    (path := tmp_path / "study.toml").write_text(BY_HAND)
    with pytest.raises(InputError, match=r"arms: needs at least 2.*not saved"):
        save_study(study().model_copy(update={"arms": ()}), path)
    assert path.read_text() == BY_HAND


def test_a_read_only_study_is_respected(tmp_path):
    (path := tmp_path / "study.toml").write_text(BY_HAND)
    path.chmod(0o444)
    with pytest.raises(InputError, match="is read-only"):
        save_study(study(), path)
    assert path.read_text() == BY_HAND


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
def test_a_write_that_really_fails_leaves_no_temporary_file(tmp_path):
    script = f"""
import resource
from kbandit.files import write_atomically
resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
write_atomically({str(tmp_path / "study.toml")!r}, bytes(100))
"""
    assert "cannot be saved" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert list(tmp_path.iterdir()) == []
