"""Paper B, section 3: two unknown arms without simulation.

The common level of the arms drops out (Lemmas 3.1 and 3.3), which leaves the two sample sizes and the difference Y of
the running means. `lattice` is the recursion (3.14)-(3.17), `optimal` its Bayes and minimax strategies, and `limit`
the equation (3.19) for small batches.
"""
