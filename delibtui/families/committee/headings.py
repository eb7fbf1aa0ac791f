"""Each metric's heading, and what it is."""

HEADINGS = {
    "score": ("decision quality", "The decision's worth, where the best possible is 1."),
    "decided": ("decided", "The share of games in which the voting rule gave a decision."),
    "correct_before": (
        "right before",
        "The share of members whose first choice was right in the first poll.",
    ),
    "correct_after": (
        "right after",
        "The share of members whose first choice was right in the ballot.",
    ),
    "facts_shared": (
        "facts shared",
        "The share of the facts not known to all that a holder stated.",
    ),
    "majority_shift_*": (
        "moved to majority",
        "The net share of members who moved to the others' majority.",
    ),
    "correct": (
        "share of correct votes",
        "The share of members whose first choice in a poll or the ballot was right.",
    ),
}
