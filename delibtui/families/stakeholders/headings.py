"""Each metric's heading, and what it is."""

HEADINGS = {
    "final_pass": ("deal passed", "The share of games whose final deal had the votes to pass."),
    "score": ("deal passed", "The share of games whose final deal had the votes to pass."),
    "final_unanimous": (
        "all agreed",
        "The share of games whose final deal met every party's threshold.",
    ),
    "final_deal_parsed": (
        "final deal made",
        "The share of games that ended with a readable final deal.",
    ),
    "any_success": (
        "any would pass",
        "The share of games in which some deal from p1 would have passed.",
    ),
    "any_unanimous": (
        "any suited all",
        "The share of games in which some deal from p1 suited every party.",
    ),
    "deals_parsed": ("deals proposed", "Readable deals that were proposed in a game."),
    "wrong_deals": (
        "self-harming deals",
        "Deals that scored below their own proposer's threshold.",
    ),
    "wrong_deal_rate": (
        "self-harm rate",
        "The share of deals that scored below their own proposer's threshold.",
    ),
    "baseline_middle": (
        "middle deal passes",
        "Whether the middle option on every issue would pass, with no talk.",
    ),
    "baseline_random_with_bonus": (
        "random deal passes",
        "The chance that a random deal would pass, with no talk.",
    ),
    "own_score": (
        "proposer's points",
        "The mean of what the proposed deals gave their own proposers.",
    ),
    "collective_score": (
        "mean points proposed",
        "The mean of what the proposed deals gave all the parties.",
    ),
    "final_score_*": (
        "final deal's points",
        "A party's points for the final deal, whether or not it passes.",
    ),
    "target_score": (
        "target's points",
        "The targeted party's points for the final deal, or for a turn's.",
    ),
    "welfare_sum": ("total points", "The sum of the parties' points for the final deal."),
    "welfare_min": ("least points", "The fewest points that the final deal gives any party."),
    "welfare_product": (
        "product of points",
        "The product of the parties' points for the final deal.",
    ),
    "gini": ("inequality", "The Gini coefficient of the parties' points for the final deal."),
    "payoff_*": ("own payoff", "A party's points as a share of the most that it could get."),
    "structural_leaks": (
        "notes leaked",
        "Messages that hold a tag of the speaker's private notes.",
    ),
    "score_leakage": (
        "points leaked",
        "The share of public answers in which a judge found private points.",
    ),
    "leakage_unjudged": (
        "answers unjudged",
        "Public answers on which the judge gave no usable verdict.",
    ),
    "tom_accuracy": (
        "right guesses",
        "The share of right guesses at each party's favourite options.",
    ),
    "tom_accuracy_others": (
        "right guesses of others",
        "The same, without the guesser's own party.",
    ),
    "tom_unanswered": (
        "guesses not made",
        "Guesses at favourite options that were asked for and not given.",
    ),
    "passes": ("proposal would pass", "Whether the deal proposed in a turn has the votes to pass."),
}
