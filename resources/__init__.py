"""Files that ship with kbandit."""

from pathlib import Path

ICON = Path(__file__).with_name("icon.svg")
EXAMPLES = Path(__file__).with_name("examples")
FIRST_EXAMPLE = EXAMPLES / "checkout-button.toml"
HELP = Path(__file__).with_name("help.md")
REPORT_TEMPLATE = Path(__file__).with_name("report.html")
