"""What the report and the calendar file say."""
