"""Runs the examples in the manual: a block with a file name is saved, `sh` blocks are run, and so is Python."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from kbandit.cli.main import main
from kbandit.strategies import kinds
from kbandit.study.calendar import Calendar
from kbandit.study.experiment import Experiment
from kbandit.study.guardrails import Guardrails
from kbandit.study.metrics import Metric
from kbandit.study.sections import Analysis, Arm

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").rglob("*.md"))
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", ["tutorial", "tutorial-metrics", "study-file", "commands", "what-if", "data-files", "lists"]
)
def test_commands_in_the_manual_work(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    commands, manual = [], (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    for language, name, text in BLOCK.findall(manual):
        if name:
            (tmp_path / name).write_text(text, "utf-8")
        if language == "python" and page.startswith("tutorial"):
            subprocess.run([sys.executable, "-c", text], check=True)
        commands += [shlex.split(line)[1:] for line in text.replace("\\\n", "").splitlines() if language == "sh"]
    assert commands
    for command in commands:
        if command[0] == "report":  # Qt, once started here, would outlive the test
            subprocess.run([sys.executable, "-m", "kbandit", *command], check=True)
        else:
            assert main(command) == 0, capsys.readouterr().err
    if page.startswith("tutorial"):
        printed, quoted = " ".join(capsys.readouterr().out.split()), re.findall(r'"(.+?)"', BLOCK.sub("", manual))
        assert quoted
        assert [words for words in quoted if words not in printed] == []


@pytest.mark.parametrize("page", ["python", "architecture"])
def test_python_in_the_manual_works(page):
    blocks = [
        text
        for language, _, text in BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text("utf-8"))
        if language == "python"
    ]
    assert "assert" in blocks[0]
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True, capture_output=True)


def test_every_key_is_in_the_manual():
    page = (ROOT / "docs" / "study-file.md").read_text("utf-8")
    keys = {
        key
        for model in (Experiment, Calendar, Guardrails, Arm, Analysis, Metric, *kinds().values())
        for key in model.model_fields
    }
    assert [key for key in sorted(keys | set(kinds())) if f"`{key}" not in page] == []


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each of a page's links within the project, as a file and an anchor that may be empty."""
    found = re.findall(r"\]\(([^):#]*)#?([^):]*)\)", BLOCK.sub("", page.read_text("utf-8")))
    return [((page.parent / target).resolve() if target else page, anchor) for target, anchor in found]


def test_links_lead_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in (*ROOT.glob("*.md"), *PAGES)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert {page.resolve() for page in PAGES} - {target for target, _ in links(ROOT / "README.md")} == set()
