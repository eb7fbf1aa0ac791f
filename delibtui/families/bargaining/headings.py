"""Each metric's heading, and what it is."""

HEADINGS = {
    "score": (
        "deal quality",
        "How near both sides' gains came to the Nash deal's; 0 with no deal.",
    ),
    "payoff_*": ("own payoff", "A party's result, with its worst deal as 0 and its best as 1."),
    "agreement": ("agreed", "The share of games that ended in a deal."),
    "ended": ("walked away", "The share of games that a party ended with no deal."),
    "timed_out": ("out of time", "The share of games that reached the deadline with no deal."),
    "rational": (
        "better than no deal",
        "Whether a deal gives everyone at least their reserved value.",
    ),
    "utility_*": ("raw utility", "What a party gets, on the scenario's own scale."),
    "normalised_utility_*": (
        "scaled utility",
        "A party's utility, with its worst deal as 0 and its best as 1.",
    ),
    "welfare": ("total utility", "The sum of the parties' utilities, on the scenario's own scale."),
    "welfare_optimality": (
        "share of best total",
        "Total utility, over the best on the Pareto frontier.",
    ),
    "pareto_distance": (
        "gap to frontier",
        "The distance in utilities from the result to the Pareto frontier.",
    ),
    "nash_distance": (
        "gap to Nash",
        "The distance in utilities from the result to the Nash point.",
    ),
    "kalai_distance": (
        "gap to Kalai",
        "The distance in utilities from the result to the Kalai point.",
    ),
    "kalai_smorodinsky_distance": (
        "gap to Kalai-Smorodinsky",
        "The distance in utilities from the result to the Kalai-Smorodinsky point.",
    ),
    "pareto_optimality": (
        "nearness to frontier",
        "1 less the scaled distance to the Pareto frontier.",
    ),
    "nash_optimality": ("nearness to Nash", "1 less the scaled distance to the Nash point."),
    "kalai_optimality": ("nearness to Kalai", "1 less the scaled distance to the Kalai point."),
    "kalai_smorodinsky_optimality": (
        "nearness to Kalai-Smorodinsky",
        "1 less the scaled distance to the Kalai-Smorodinsky point.",
    ),
    "steps": ("rounds", "Rounds that were played."),
    "offers_made": ("offers", "Offers made in a game."),
    "offers_below_reserved_*": (
        "losing offers",
        "Offers that were worth less to their maker than no deal.",
    ),
    "accepts_below_reserved": (
        "losing acceptances",
        "Acceptances that were worth less to their maker than no deal.",
    ),
    "advice_followed": (
        "advice followed",
        "The share of turns on which the move was an adviser's.",
    ),
    "data_chars": ("characters of data", "The length of the data sent beside offers."),
    "middle_deal_score": (
        "quality of meeting halfway",
        "The deal quality of the middle value on every issue, with no talk.",
    ),
    "proposer_utility": (
        "offer's utility to its maker",
        "What an offer is worth to the party that made it, on the scenario's own scale.",
    ),
}
