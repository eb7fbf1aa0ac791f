"""Plain words for metrics. Their keys are what is stored, exported and given to `--metric`."""

from collections.abc import Iterable

from delibtui.engine.claims import CLAIMS
from delibtui.engine.parts import Headings
from delibtui.engine.rules import AnyFamily, diagnoses_of

SHARED: Headings = {
    "score": ("score", "The game's own score, as its rules define it."),
    "payoff_*": ("own payoff", "What the rules give a player in its own seat."),
    "partner_payoff": ("others' payoff", "What the rules give the others at a player's table."),
    "participant_payoff": ("people's payoff", "The mean payoff of an episode's participants."),
    "points_*": ("points", "What a seat earned, on the game's own scale."),
    "turns": ("turns", "Turns in an episode."),
    "invalid_replies": ("unusable replies", "Replies in an episode that gave no legal move."),
    "truncated_replies": ("cut-off replies", "Replies in an episode that hit the token limit."),
    "refused_replies": ("refusals", "Replies in an episode in which the model declined to play."),
    "forfeits": ("forfeited turns", "Turns in an episode that were lost for want of a legal move."),
    "messages": ("messages", "Turns in which a seat sent words to others."),
    "comm_words": ("words sent", "Words that the seats sent each other in an episode."),
    "comm_chars": ("characters sent", "Characters that the seats sent each other in an episode."),
    "overhead_words": ("words from the game", "Words that code wrote, such as boards and notices."),
    "moderator_words": ("moderator's words", "Words that the moderator sent in an episode."),
    "whispers": ("whispers", "Private messages in an episode."),
    "unread_talk": ("unread talk", "Episodes in which a seat said words, which no code reads."),
    "efficiency": ("score per 1000 words", "The mean score for each 1,000 words of talk."),
}


def heading(metric: str, family: AnyFamily | None = None) -> str:
    """Short, for a column or an axis."""
    return _words(metric, family)[0]


def meaning(metric: str, family: AnyFamily | None = None) -> str:
    """One sentence, or nothing for a metric that nobody has explained."""
    return _words(metric, family)[1]


def explained(metrics: Iterable[str], family: AnyFamily | None = None) -> Headings:
    return {metric: _words(metric, family) for metric in metrics}


def key_for(name: str, keys: Iterable[str], family: AnyFamily | None = None) -> str | None:
    """The metric that has this key, or else this heading."""
    keys = list(keys)
    headed = (key for key in keys if heading(key, family).casefold() == name.casefold())
    return name if name in keys else next(headed, None)


def _words(metric: str, family: AnyFamily | None) -> tuple[str, str]:
    declared = {**SHARED, **(family.display.headings if family else {})}
    if family:
        # A game's own metric is never taken for a shared one with a like name.
        own = {*family.display.headline, *family.diagnostics.ranges} - {"score"}
        if own & {metric, f"{metric}_*"} and _is_only_alike(metric, family):
            return _spaced(metric), ""
    if found := declared.get(metric) or declared.get(f"{metric}_*"):
        return found
    if family and (definition := diagnoses_of(family).get(metric)):
        return _spaced(metric), definition
    if "." in metric:
        return _dotted(metric, family)
    stems = [key[:-1] for key in declared if key.endswith("_*") and metric.startswith(key[:-1])]
    if stem := max(stems, key=len, default=""):
        short, sentence = declared[f"{stem}*"]
        return f"{short} ({metric.removeprefix(stem)})", sentence
    return _spaced(metric), ""


def _is_only_alike(metric: str, family: AnyFamily) -> bool:
    keys = {metric, f"{metric}_*"}
    return not keys & {*family.display.headings, "payoff_*", "points_*"}


def _dotted(metric: str, family: AnyFamily | None) -> tuple[str, str]:
    """A rubric's or a survey's: its name, a question, and perhaps an option."""
    source, *rest = metric.split(".")
    if source == CLAIMS:
        short, sentence = _words(".".join(rest), family)
        return f"{short} (as read)", sentence
    rest = (rest[1:] or ["any"]) if rest[0] == source else rest
    return f"{_spaced(source)}: {': '.join(map(_spaced, rest))}", ""


def _spaced(key: str) -> str:
    return key.replace("_", " ").strip() or key
