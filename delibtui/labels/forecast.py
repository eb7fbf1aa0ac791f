"""What labelling would cost, from the very prompts that would be sent."""

from collections.abc import Iterator, Mapping
from itertools import islice

from delibtui.engine.logs import Annotation
from delibtui.labels.annotating import Work
from delibtui.labels.units import Place, Unit
from delibtui.models.prefixes import shared_prefix_length
from delibtui.models.room import LAST_CAP
from delibtui.models.spec import ModelSpec
from delibtui.store.episodes import Episode, select_episodes
from delibtui.sweep.forecast import BRISK, WORDY, Expense, one_call
from delibtui.sweep.pilot import summed, use_of_call

ANSWER_CHARS = 45  # of one question's answer, without its citation
CLAIM_CHARS, MOST_CLAIMS = 65, 20  # a claim with its quote, and a message that recites
PILOT_EPISODES = 30

_LABELLED = """parent IS NULL AND status = 'done'
    AND id IN (SELECT episode FROM judge_calls WHERE version = ?) ORDER BY rowid DESC"""
_CALLS = """SELECT coalesce(prompt_tokens, unconfirmed_prompt_tokens, 0),
        coalesce(completion_tokens, unconfirmed_completion_tokens, 0),
        cached_tokens, cache_write_tokens
    FROM judge_calls
    WHERE episode = ? AND version = ? AND (error IS NULL OR prompt_tokens IS NOT NULL)"""


def _prompts(
    work: Work, episode: Episode, earlier: Mapping[Place, Annotation]
) -> Iterator[tuple[Unit, str]]:
    units = list(work.units(episode, earlier))
    for unit, request in zip(units, work.judge.first_requests(units), strict=True):
        texts = (str(request.schema), request.system, *(m[1] for m in request.messages))
        yield unit, "\n".join(texts)


def learn_labels(work: Work, spec: ModelSpec) -> tuple[int, int, Expense] | None:
    """The episodes to label, those that this judge has labelled, and the bill at their rates."""
    store, version = work.store, work.judge.key.version
    finished = (e for e in select_episodes(store, _LABELLED, [version]) if not work.is_due(e))
    pilot = list(islice(finished, PILOT_EPISODES))
    was = [len(prompt) for e in pilot for _, prompt in _prompts(work, e, {})]
    if not was:
        return None
    calls = (row for episode in pilot for row in store.rows(_CALLS, (episode.id, version)))
    used = summed(use_of_call(spec, None, *row) for row in calls)
    due = list(filter(work.is_due, work.episodes()))
    now = [len(prompt) for e in due for _, prompt in _prompts(work, e, work.earlier(e))]
    return len(due), len(pilot), Expense.of(used.scaled(len(now) / len(was), sum(now) / sum(was)))


def forecast_labels(work: Work, spec: ModelSpec) -> tuple[int, Expense, Expense, Expense]:
    """The episodes to label, the low and the high bill, and that of replies at their cap."""
    judge, episodes, low, high, full = work.judge, 0, Expense(), Expense(), Expense()
    cap = judge.model["max_tokens"] or LAST_CAP
    questions, latest = len(judge.rubric.questions), ["", ""]  # two speakers often alternate
    for episode in filter(work.is_due, work.episodes()):
        episodes += 1
        for unit, prompt in _prompts(work, episode, work.earlier(episode)):
            shared = max(shared_prefix_length(earlier, prompt) for earlier in latest)
            latest = [latest[1], prompt]
            for bill, manner, cached in ((low, BRISK, shared), (high, WORDY, 0)):
                reply = questions * (ANSWER_CHARS + manner.text_chars // 4)
                reply += CLAIM_CHARS * min(
                    len(unit.facts.facts), MOST_CLAIMS if bill is high else 1
                )
                reply += manner.reasoning_chars * judge.model["scratchpad"]
                sent, received, reused = (
                    round(chars / manner.chars_per_token) for chars in (len(prompt), reply, cached)
                )
                bill.add(one_call(spec, sent, min(received, cap), reused))
            full.add(one_call(spec, sent, cap, 0))
    return episodes, low, high, full
