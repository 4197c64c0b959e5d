"""The best of all plans for two unknown arms, in which every batch's size and split follow the data.

After a batch the state is the time t, the information I about the difference δ, and the z-score, which is N(δ√I, 1).
If the arms' common level may drift, a batch of share e, with p of it on the second arm, adds e/(D₁/(1 − p) + D₂/p) to
I. In a steady world I is 1/(D₁/t₁ + D₂/t₂). So an action is a next pair (t, I), and which arm gets more.

Backward induction gives a prior's Bayes risk, which no plan can beat in the worst case. On a grid of actions it is a
little too high, so a bound is extrapolated from two grids, in `two_arms`. `many_arms` has it for more arms.
"""
