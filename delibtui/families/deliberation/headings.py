"""Each metric's heading, and what it is."""

HEADINGS = {
    "nr": ("share of best", "The decision's reward as a share of the best possible, from 0 to 1."),
    "score": (
        "share of best",
        "The decision's reward as a share of the best possible, from 0 to 1.",
    ),
    "valid": (
        "valid plan",
        "The share of games whose decision fits the resources and earns more than 0.",
    ),
    "agreed": ("agreed", "The share of games that ended on an acceptance."),
    "nar": (
        "partial credit",
        "The share of the best reward, once the parts that do not fit are dropped.",
    ),
    "ndr": (
        "strict partial credit",
        "Partial credit, times the share of the listed dishes that were kept.",
    ),
    "reward": ("reward", "What the decision earned, on the game's own scale."),
    "optimum": ("best reward", "What the best possible decision earns."),
    "state_accuracy_*": (
        "stock known",
        "1 less the share of the needed resources that a seat underestimated.",
    ),
    "state_error_*": (
        "stock error",
        "A seat's mean relative error over all resources, too high or too low.",
    ),
    "hallucination_*": (
        "imagined stock",
        "Units believed in of resources that are at 0, over the true stock.",
    ),
    "value_accuracy_*": (
        "values known",
        "The cosine between a seat's estimated values and the true ones.",
    ),
    "loss_belief_*": (
        "lost to beliefs",
        "The share of the best reward that a seat's wrong beliefs cost.",
    ),
    "loss_planning_*": (
        "lost to planning",
        "The share that a seat lost by planning worse than it believed possible.",
    ),
    "loss_agreement_*": (
        "lost in agreeing",
        "The share that was lost between a seat's last plan and the decision.",
    ),
    "proposal_nr": ("proposal's share of best", "What a turn's proposal would score."),
}
