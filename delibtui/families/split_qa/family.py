"""Split-evidence questions, after MASBench's reasoning task (github.com/BUPT-GAMMA/MASBench)."""

from collections.abc import Sequence
from math import inf
from typing import Any

from delibtui import kit
from delibtui.families.split_qa import blame, board, generator, importer, rules, telling
from delibtui.families.split_qa.answers import ANSWER_FIELD, read_answer, score_in
from delibtui.families.split_qa.bots import BOTS
from delibtui.families.split_qa.brief import Evidence, articles_shown, write_brief
from delibtui.families.split_qa.deduction import follow
from delibtui.families.split_qa.game import (
    GENERATED,
    SEATS,
    Articles,
    Hand,
    SplitQuestion,
    partner_of,
    sentences_of,
)
from delibtui.families.split_qa.headings import HEADINGS
from delibtui.families.split_qa.phrasebook import read_facts, read_query
from delibtui.families.split_qa.prompts import PROMPTS
from delibtui.families.split_qa.settings import SplitSettings, SplitSetup


def _score_decision(game: SplitQuestion, decision: Any) -> kit.Metrics:
    written = "" if decision is None else ANSWER_FIELD.parse(decision)
    return score_in(game, read_answer(written))


def _as_far_as_claimed(setup: SplitSetup, seat: str, events: Sequence[kit.Event]) -> Articles:
    """A sentence's key may be its place, so the articles before a claimed one stay too."""
    articles = articles_shown(setup, seat)
    keys = {claim.about for claim in kit.heard(events) if claim.seat == seat}
    claimed = {line for line, fact in telling.by_sentence(articles).items() if fact.key in keys}
    places = [n for n, lines in enumerate(articles.values(), 1) if claimed.intersection(lines)]
    return dict(list(articles.items())[: max(places, default=0)])


def _swap_secrets(setup: SplitSetup, seat: str, events: Sequence[kit.Event]) -> SplitQuestion:
    own = setup.game.hands[seat]
    if setup.settings.evidence == "support":
        articles = {title: ["Changed."] for title in (*own.articles, "Changed")}
        own = kit.edited(own, articles=articles, support=own.supporting)
    else:
        own = kit.edited(own, support={title: ["Changed."] for title in own.articles})
    kept = _as_far_as_claimed(setup, partner_of(seat), events) or {"Changed": ["Changed."]}
    other = Hand.model_validate({"articles": kept, "support": kept})
    labels = dict.fromkeys(("answer", "type", "level", "id"), "Changed")
    return kit.edited(setup.game, **labels, **{seat: own, partner_of(seat): other})


def _figures(game: SplitQuestion) -> kit.Metrics:
    """Only a generated answer can be derived again. Any other is taken at its word."""
    hands = game.hands.values()
    if game.source == GENERATED:
        _require_derivable(game, "articles", [hand.articles for hand in hands])
        _require_derivable(game, "supporting sentences", [hand.supporting for hand in hands])
    return {
        "articles": sum(len(hand.articles) for hand in hands),
        "evidence_words": sum(len(s.split()) for h in hands for s in sentences_of(h.articles)),
        "supporting_sentences": sum(len(sentences_of(hand.supporting)) for hand in hands),
        "comparison": int(game.type == "comparison"),
    }


def _require_derivable(game: SplitQuestion, what: str, held: list[Articles]) -> None:
    facts = read_facts(line for articles in held for line in sentences_of(articles))
    query = read_query(game.question)
    derived = follow(query, facts).answer if query else ""
    if derived != game.answer:
        found = repr(derived) if derived else "no answer"
        raise kit.InputError(f"`answer` is {game.answer!r}, but its {what} lead to {found}")


class SplitQA(kit.Family[SplitQuestion, SplitSettings]):
    name = "split-qa"
    game_type = SplitQuestion
    settings_type = SplitSettings
    prompts = PROMPTS
    bots = BOTS
    private_facts = blame.FACTS
    data = kit.Data(
        generate=generator.generate,
        sizes_type=generator.Sizes,
        source_note="Every name and fact is invented. Scores are not comparable with MASBench's.",
        import_games=importer.import_games,
        import_options=("limit", "seed", "level", "type"),
        published_datasets={
            "hotpotqa": "a JSON file of HotpotQA's distractor setting, from hotpotqa.github.io",
            "reasoning": "the file reasoning.json of github.com/BUPT-GAMMA/MASBench",
        },
        figures=_figures,
        score_decision=_score_decision,
    )
    display = kit.Display(
        headline=("f1", "exact_match", "answered", "utterances"),
        headings=HEADINGS,
        describe=board.describe,
        board=board.draw_board,
        aids_type=board.SplitAids,
    )
    diagnostics = kit.Diagnostics(
        rates=("exact_match", "answered"),
        ranges={"score": (0, 1), "f1": (0, 1), "payoff_*": (0, 1), "utterances": (0, inf)},
        swap_secrets=_swap_secrets,
        forecast_move=lambda turn, longest: {rules.ANSWER: "" if longest else "a guess"},
    )

    def seats(self, setup: SplitSetup) -> tuple[str, ...]:
        return SEATS

    def brief(self, setup: SplitSetup, seat: str) -> kit.Brief[Evidence]:
        return write_brief(setup, seat)

    def play(self, setup: SplitSetup, dice: kit.Dice) -> kit.Script:
        return rules.play(setup.settings, setup.prompts)

    def score(self, setup: SplitSetup, events: Sequence[kit.Event]) -> kit.Metrics:
        result = events[-1].data
        metrics = score_in(setup.game, result["decision"] or "")
        return metrics | {"utterances": result["utterances"]}


FAMILY = SplitQA()
