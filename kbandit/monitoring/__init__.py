"""A real experiment: the plan that it is locked to, its log, and the advice that follows."""
