"""What a column's title says that it holds."""

import re

STUDY_COLUMN = re.compile(
    r"experiment|trial|study|metric|(experiment|expt?|trial|study|metric|(a/?b[ _]?)?test|(feature[ _]?)?flag)"
    r"[ _.-]?(id|name|key|slug)",
    re.IGNORECASE,
)
"""A column whose values are different experiments, which must not be pooled by accident."""
TIME_COLUMN = re.compile("time|date|day|week", re.IGNORECASE)
ERROR_COLUMN = re.compile(r"(?<![a-z])(sem?|(std?|standard)[ ._]?err(or)?)(?![a-z])", re.IGNORECASE)
SD_COLUMN = re.compile(r"(?<![a-z])(s\.?d|std?[ ._]?dev|std|standard[ ._]?deviation)(?![a-z])", re.IGNORECASE)
VARIANCE_COLUMN = re.compile(r"variance|^var\b", re.IGNORECASE)
