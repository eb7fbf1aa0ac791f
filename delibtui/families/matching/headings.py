"""Each metric's heading, and what it is."""

HEADINGS = {
    "score": (
        "share of best",
        "The agreed matching's fit as a share of the best possible; 0 with no deal.",
    ),
    "agreement": ("agreed", "The share of games that ended in agreement."),
    "optimal": (
        "best found",
        "The share of games in which no matching is better than the agreed one.",
    ),
    "proposals": ("proposals", "Proposals made in a game."),
    "proposal_score": ("proposal's share of best", "What a turn's proposal would score."),
}
