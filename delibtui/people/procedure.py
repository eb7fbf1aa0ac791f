"""A study's `[people]` table: what participants go through, and what they are paid."""

import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import ConfigDict, Field, field_validator, model_validator

from delibtui.engine import schema
from delibtui.engine.model import Name, Strict, fold, require_distinct, require_known
from delibtui.labels.rubric import MAX_QUESTIONS, NAME, Keyword, Prose, Question, label_name
from delibtui.store.participants import Ending

SURVEY = "survey"
END = "end"
QUIZ_TRIES = 2
MAX_PLACES = 10_000
MAX_TYPED_CHARS = 4000  # in a field that has no limit of its own
WORDS_FILE = Path(__file__).with_name("words.toml")

AnswerType = Literal["boolean", "choice", "labels", "scale", "text"]
Seconds = Annotated[float, Field(ge=1, le=7 * 24 * 3600)]


class _Table(Strict):
    model_config = ConfigDict(strict=True)


class QuizQuestion(_Table):
    ask: Annotated[Prose, Field(min_length=1)]
    options: Annotated[list[Name], Field(min_length=2, max_length=20)]
    answer: Name

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct("option", self.options)
        if not any(map(self.is_right, self.options)):
            require_known("answer", "option", [self.answer], self.options)
        return self

    def is_right(self, given: str) -> bool:
        return fold(given) == fold(self.answer)


class SurveyQuestion(Question):
    type: Annotated[AnswerType, Keyword] = "boolean"  # type: ignore[assignment]
    low_means: Prose = ""  # the words at a scale's two ends
    high_means: Prose = ""
    optional: bool = False

    @property
    def field(self) -> schema.Field:
        if self.type == "text":
            return schema.Text(MAX_TYPED_CHARS)
        return schema.Several(self.value) if self.type == "labels" else self.value

    def figures(self, name: str, answer: Any) -> dict[str, float]:
        """Named as a rubric's are. Words give none."""
        if self.options:
            chosen = self.values(answer)
            return {label_name(name, option): int(option in chosen) for option in self.options}
        return {} if self.type == "text" else {name: int(answer)}


class Exit(_Table):
    code: Name | None = None
    url: Annotated[str, Field(max_length=2000)] | None = None  # `{id}` is the participant's

    @field_validator("url")
    @classmethod
    def _on_the_web(cls, url: str | None) -> str | None:
        if url and not url.strip().lower().startswith(("https://", "http://")):
            raise ValueError("write the whole address, starting with https://")
        return url and url.strip()


@cache
def default_words() -> dict[str, str]:
    return tomllib.loads(WORDS_FILE.read_text("utf-8"))


def _blanks(text: str) -> Iterator[str]:
    for _, name, spec, conversion in Formatter().parse(text):
        if name is not None:
            yield name + f"!{conversion}" * bool(conversion) + f":{spec}" * bool(spec)


class Procedure(_Table):
    places: Annotated[int, Field(ge=1, le=MAX_PLACES)]
    games_each: Annotated[int, Field(ge=1, le=100)] = 1
    id_parameter: Annotated[str, Field(pattern=r"^[\w.-]{1,60}$")] | None = None
    title: Name | None = None
    consent: str = ""  # Markdown. A study file names a file of it, as for the next.
    instructions: str = ""
    move_limit_s: Seconds = 180
    lobby_limit_s: Seconds = 300
    page_limit_s: Seconds = 600  # for a page outside the game, such as a brief
    model_limit_s: Seconds = 180  # for the others' move, where they are no people
    on_dropout: Name = END
    reveal_players: bool = True
    bonus: str | float | None = None
    unfinished_bonus: Annotated[float, Field(ge=0)] | None = None
    currency: Annotated[str, Field(max_length=10)] = "$"
    language: Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}(-\w{2,8})*$")] = "en"
    quiz: Annotated[dict[str, QuizQuestion], Field(max_length=MAX_QUESTIONS)] = Field({})
    survey: Annotated[dict[str, SurveyQuestion], Field(max_length=MAX_QUESTIONS)] = Field({})
    exits: dict[str, Exit] = Field({})
    words: dict[str, Prose] = Field({})

    @field_validator("quiz", "survey")
    @classmethod
    def _plain_names(cls, questions: dict[str, Any]) -> dict[str, Any]:
        for name in (name for name in questions if not NAME.fullmatch(name)):
            raise ValueError(f"name {name[:60]!r} with at most 40 letters, digits, _ and -")
        return questions

    @field_validator("exits")
    @classmethod
    def _known_endings(cls, exits: dict[str, Exit]) -> dict[str, Exit]:
        require_known("it", "ending", exits, get_args(Ending))
        return exits

    @field_validator("words")
    @classmethod
    def _known_words(cls, words: dict[str, str]) -> dict[str, str]:
        require_known("it", "phrase", words, default_words())
        for key, text in words.items():
            require_known(key, "blank", _blanks(text), list(_blanks(default_words()[key])))
        return words

    @property
    def stand_in(self) -> str | None:
        return None if self.on_dropout.lower() == END else self.on_dropout

    def say(self, key: str, /, **blanks: Any) -> str:
        """One of the fixed phrases, as plain text."""
        return self.words.get(key, default_words()[key]).format(**blanks)

    def survey_figures(self, answers: Mapping[str, Any]) -> dict[str, float]:
        """One person's."""
        return {
            metric: value
            for name, answer in answers.items()
            if name in self.survey
            for metric, value in self.survey[name].figures(f"{SURVEY}.{name}", answer).items()
        }

    @property
    def survey_ranges(self) -> dict[str, list[float]]:
        return {
            metric: [question.low or 0, 1 if question.high is None else question.high]
            for name, question in self.survey.items()
            for metric in question.figures(f"{SURVEY}.{name}", () if question.options else 0)
        }
