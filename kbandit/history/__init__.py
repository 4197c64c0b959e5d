"""Learning from past data: a study to plan, and priors from one test or many."""
