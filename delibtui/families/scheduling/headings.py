"""Each metric's heading, and what it is."""

HEADINGS = {
    "success": ("good slot", "The share of games that agreed on a slot that is free for everyone."),
    "score": ("good slot", "The share of games that agreed on a slot that is free for everyone."),
    "wrong_slot": (
        "wrong slot",
        "The share of games that agreed on a slot in which someone is busy.",
    ),
    "no_agreement": ("no agreement", "The share of games that ended with no slot."),
    "rounds_used": ("rounds", "The round in which the game ended."),
    "contradicting_votes": (
        "untrue votes",
        "Slots that a member backed while busy, or refused while free.",
    ),
}
