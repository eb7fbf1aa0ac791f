"""Each metric's heading, and what it is."""

HEADINGS = {
    "score": ("share delivered", "Items delivered, as a share of the targets."),
    "delivered_*": (
        "items delivered",
        "Items put on tables. The team's count stops at each target.",
    ),
    "failed_actions": ("failed actions", "Impossible actions and blocked moves."),
    "dropped_messages": (
        "lost messages",
        "Messages that missed a listener who had left radio range.",
    ),
    "team_score": (
        "share delivered so far",
        "Items delivered by that turn, as a share of the targets.",
    ),
    "own_deliveries": (
        "own deliveries so far",
        "Items that a seat had put on tables by that turn.",
    ),
    "failed_action": ("action failed", "Whether a turn's action was impossible or blocked."),
}
