"""The mathematics, in standard units: time runs from 0 to 1, the largest variance is 1, regret is in √(DN)."""
