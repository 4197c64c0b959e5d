"""One module for each kind of decision. Nothing outside this package asks a policy which kind it is."""

MODULES = ("elimination", "branching", "stopping", "bather", "common_rules", "threshold")
