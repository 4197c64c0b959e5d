"""Results as charts and tables of plain data, so that the window, the report and the terminal show the same."""
