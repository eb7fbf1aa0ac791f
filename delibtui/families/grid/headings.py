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
}
