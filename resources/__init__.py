"""Files that ship with kbandit."""

from pathlib import Path

ICON = Path(__file__).with_name("icon.svg")
EXAMPLES = Path(__file__).with_name("examples")
FIRST_EXAMPLE = EXAMPLES / "checkout-button.toml"
SAMPLES = Path(__file__).with_name("samples")
"""Made-up data and a study with results, which the examples in the docstrings use."""
HELP = Path(__file__).with_name("help.md")
REPORT_TEMPLATE = Path(__file__).with_name("report.html")
