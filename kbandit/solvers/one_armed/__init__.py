"""Paper A: one arm is known, the other has an unknown mean and perhaps an unknown variance.

A strategy is a stopping rule on the running mean x and the sum of squares S. For one variance γ and a flat measure on
the mean, a batch moves x by a Gaussian step of variance γ·(1/t - 1/t′) and adds that step's squared z-score to S/γ.
This is the paper's kernel h (24) split by variance. `bayes` runs it backwards (37, 38) and `regret` forwards
(Theorem 1).
"""
