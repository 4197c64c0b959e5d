"""What can mislead in a data file: totals, subtotals, outliers, skew, and many tests in one."""
