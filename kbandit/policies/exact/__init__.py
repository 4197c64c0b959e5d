"""The recursions that give a policy's figures without simulation, one module for each family of rules."""
