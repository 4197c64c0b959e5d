"""What the less obvious columns of the tables mean, by title, and each kind of strategy."""

MEANINGS = {
    "Worst loss": "The expected loss at the true difference that suits the strategy least: its maximum regret",
    "± error": "Of the figure to its left and in the same unit: a simulation's standard error, or a recursion's",
    "Average loss": "The expected loss, averaged over the study's usual lifts",
    "Harm wins": "The largest chance that an arm which the guardrails call harmful is rolled out",
    "Useless change": "The chance that a challenger is rolled out although all the arms are equal",
    "Guardrails": "A strategy that breaks one is never recommended",
    "Published": "The same figure as the literature gives it",
    "With drift": "The worst loss if all arms rise or fall together during the experiment. No such drift can mislead a "
    "drift-proof plan, though a rate's noise moves with the rate",
    "Scaled worst": "The worst loss with each variance's loss scaled up to the largest: what a relative rule keeps low",
    "Floor for its kind": "No rule that gives out the batches as this one does has a lower worst loss. For a relative "
    "rule, that is the scaled one",
    "Bayes risk": "The loss on average over the strategy's own prior",
    "Worst when": "The truth at which the strategy loses most. The limit is the study's largest difference",
    "Standard errors": "The same lead, counted in its own standard errors. This holds whatever the real traffic",
    "Outcomes in": "How many outcomes this look can see",
    "Ended by then": "The chance that the test is over by this look, at the true difference below. It is not power",
    "An arm dropped by then": "The chance that an arm is out by this look, at the true difference below",
    "Lift bias": "How far the observed lift lies above the true one on average, because the plan reacts to the data",
    "Plain lift": "The difference seen while both arms ran, with no allowance for stopping or for luck",
    "Chance of being best": "If nothing was known of the arms beforehand. Where most changes do little, it flatters "
    "the leader",
    "p-value": "Two-sided, allowing for the stopping rule",
}

STRATEGIES = {
    "split-then-commit": "Splits evenly, and drops an arm that trails",
    "test-then-roll": "One even test, then the leader for all the rest",
    "fixed-test": "One test of a fixed size; today's arm stays unless another wins significantly",
    "group-sequential": "A significance test with early looks, by O'Brien and Fleming's spending",
    "growthbook": "Thompson sampling as GrowthBook runs it",
    "equal-split": "An even split to the end",
    "minimax": "Minimax: made for the smallest worst loss",
    "bayes": "The rule whose average loss over a prior is the smallest",
    "stopping": "Your own rule for when to drop a new arm",
    "bather": "Whole batches to the arm with the best mean plus a random bonus for doubt",
    "thompson": "Split by each arm's chance of being the best",
    "greedy": "Whole batches to the arm with the best mean so far",
    "ucb": "Whole batches to the arm with the best upper confidence bound",
    "ocucb": "The same, with a bound that knows how much of the test is left",
}
