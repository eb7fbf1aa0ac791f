"""Each metric's heading, and what it is."""

HEADINGS = {
    "f1": (
        "answer F1",
        "The overlap between the answer's words and the true answer's, from 0 to 1.",
    ),
    "score": (
        "answer F1",
        "The overlap between the answer's words and the true answer's, from 0 to 1.",
    ),
    "exact_match": (
        "exact answer",
        "The share of games whose answer has just the true answer's words.",
    ),
    "answered": ("answered", "The share of games in which an answer was given."),
    "utterances": ("turns used", "Turns used, the answering one included."),
}
