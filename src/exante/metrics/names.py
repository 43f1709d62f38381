"""The metrics, in the order of every table, each with its meaning in a few words."""

METRICS = {
    "welfare": "mean value of the items that a user took",
    "diversity": "mean distance between two of her items, over the span of the space",
    "homogeneity": "mean Jaccard index of two users' sets of items",
    "same_period_match": "share of periods in which two users take the same item",
    "local_share": "share of consecutive choices that are close together",
    "step_distance": "distance between consecutive choices",
    "compliance": "share of choices that follow the recommendation",
    "regret": "welfare lost against knowing all her values",
    "changed_share": "share of her items that she would not have taken unaided",
    "serendipity": "value gained per changed choice",
    "coverage": "share of the catalogue that anyone took",
    "gini": "how unequally items were taken, from 0 (evenly) to 1",
    "worst_tenth": "welfare of the worst-off tenth of users",
}

MOMENTS = ("welfare_variance", "diversity_variance", "welfare_diversity_covariance")
"""Across the users of one population. They give the correlation of the two without keeping a row for each user."""
