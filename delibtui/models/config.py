"""config.toml: endpoints and named models. No error here quotes a value, which could be a key."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from delibtui.engine.model import Name, Strict, edited
from delibtui.errors import InputError, explain, suggest, user_path
from delibtui.files import FILE, TextFiles, path_named, read_given, read_text, read_toml
from delibtui.models.credentials import parse_address
from delibtui.models.exchange import CacheHints, ReplyMode, TokenCapParameter
from delibtui.models.presets import DEFAULT_ENDPOINT, PRESETS
from delibtui.models.routes import DOTENV, Route, copied_from_shell, find_route, load_environment
from delibtui.models.trust import Consent, Reach, Request, acts_beyond, require_consent

DEFAULT_CONFIG_PATH = Path("config.toml")
TIMEOUT_S = 600.0
STUDY_KEYS = frozenset({"datasets", "players", "seats", "sweeps"})

_KEY_ENTRY = re.compile(r"(?:\w+_)?api[_-]?key|authorization", re.IGNORECASE)
_NOT_IN_EXTRA = {
    "model": "set model under [models.NAME]",
    "temperature": "set temperature under [models.NAME]",
    "max_tokens": "set max_tokens under [models.NAME]",
    "max_completion_tokens": "set max_tokens under [models.NAME]",
    "response_format": "set reply_mode instead",
    "messages": "the game writes them",
    "stream": "set stream under [endpoints.NAME]",
}


def _one_of(literal: Any) -> BeforeValidator:
    def check(given: Any) -> Any:
        if given not in get_args(literal):
            raise ValueError(f"not a valid choice. {suggest(str(given), get_args(literal))}")
        return given

    return BeforeValidator(check)


def _check_url(url: str) -> str:
    parse_address(url)
    return url.strip()


def _check_variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError('must be the name of a variable, such as "MY_API_KEY", not the key')
    return name


def _check_extra(extra: dict[str, Any]) -> dict[str, Any]:
    for key, advice in _NOT_IN_EXTRA.items():
        if key in extra:
            raise ValueError(f"cannot hold {key!r}: {advice}")
    try:
        json.dumps(extra, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("is sent as JSON, so it cannot hold a date, a time, inf or nan") from None
    return extra


_Extra = Annotated[dict[str, Any], AfterValidator(_check_extra)]
_CacheHints = Annotated[CacheHints, _one_of(CacheHints)]
_ReplyMode = Annotated[ReplyMode, _one_of(ReplyMode)]


class EndpointConfig(Strict):
    """A server of one's own, or changes to the preset of the same name."""

    base_url: Annotated[str, AfterValidator(_check_url)] | None = Field(None, repr=False)
    api_key_env: Annotated[str, AfterValidator(_check_variable_name)] | None = Field(
        None, repr=False
    )
    reply_mode: _ReplyMode | None = None
    token_cap_parameter: Annotated[TokenCapParameter, _one_of(TokenCapParameter)] | None = None
    timeout_s: float = Field(TIMEOUT_S, gt=0, le=86_400)
    retries: int = Field(8, ge=0, le=1000)
    detect_cut_prompts: bool = True
    stream: bool = False
    flex: bool = False
    cache_hints: _CacheHints | None = None
    extra: _Extra = Field(default_factory=dict)


class Prices(Strict):
    """US dollars for a million tokens. Unless stated, a cache read costs as much as `prompt`."""

    prompt: float = Field(ge=0)
    completion: float = Field(ge=0)
    cached: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)


class ModelConfig(Strict):
    """A player by name. `model` is the id that is sent, and defaults to that name."""

    model: Name | None = None
    endpoint: Name | None = None
    answers_as: Name | None = None  # the name that its replies are expected to give
    temperature: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, gt=0)
    scratchpad: bool | None = None
    instructions: str | None = None  # a file's name or the text; once loaded, the text
    reply_mode: _ReplyMode | None = None
    cache_hints: _CacheHints | None = None
    flex: bool | None = None
    extra: _Extra = Field(default_factory=dict)
    usd_per_million_tokens: Prices | None = None


class Config(Strict):
    endpoints: dict[Name, EndpointConfig] = Field(default_factory=dict)
    models: dict[Name, ModelConfig] = Field(default_factory=dict)
    prompts: dict[Name, dict[Name, str]] = Field(default_factory=dict)  # family, prompt, file

    @property
    def endpoint_names(self) -> list[str]:
        return list(dict.fromkeys([*self.endpoints, *PRESETS, DEFAULT_ENDPOINT]))

    def split(self, model_id: str) -> tuple[str, str]:
        """Its endpoint, and the id that is sent."""
        prefix, colon, rest = model_id.partition(":")
        if colon and prefix in self.endpoint_names:
            return prefix, rest
        return DEFAULT_ENDPOINT, model_id

    def route(self, name: str, model: str, env: Mapping[str, str]) -> Route:
        endpoint = self.endpoints.get(name, EndpointConfig())
        return find_route(name, endpoint.base_url, endpoint.api_key_env, model, env)

    def reach(self, env: Mapping[str, str], files: Sequence[Path] = ()) -> Reach:
        routes = {}
        for name in self.endpoint_names:
            with suppress(InputError):  # nothing can be sent there
                routes[name] = self.route(name, "gpt-4", env)  # OpenAI's ids have most routes
        endpoints = {
            name: model.endpoint or self.split(model.model or name)[0]
            for name, model in self.models.items()
        }
        return Reach(routes, endpoints, files)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        built_in = [*PRESETS, DEFAULT_ENDPOINT]
        for name, endpoint in self.endpoints.items():
            if name == "bot" or ":" in name:
                raise ValueError(f"endpoints.{name}: a name cannot be 'bot' or hold a colon")
            if endpoint.base_url is None and name not in built_in:
                raise ValueError(
                    f"endpoints.{name}: needs a base_url, as it is not a preset. "
                    + suggest(name, built_in)
                )
        for name, model in self.models.items():
            if name.startswith("bot:"):
                raise ValueError(f"models.{name}: names that start with 'bot:' are for bots")
            if model.endpoint is not None and model.endpoint not in self.endpoint_names:
                raise ValueError(
                    f"models.{name}.endpoint: is neither a preset nor an [endpoints.NAME] table. "
                    + suggest(model.endpoint, self.endpoint_names)
                )
        return self


@dataclass(frozen=True)
class ConfigSource:
    """A config as it is written. None of the files that it names has been read."""

    config: Config
    files: TextFiles

    def named_files(self) -> list[Path]:
        personas = (model.instructions for model in self.config.models.values())
        prompts = (given for named in self.config.prompts.values() for given in named.values())
        paths = [path_named(given, self.files) for given in personas if given]
        paths += [path_named(given, self.files, template=True) for given in prompts]
        return [path for path in paths if path]

    def read(self, beneath: Config | None = None) -> Config:
        """An entry takes the place of one of the same name `beneath` it."""
        prompts = {
            family: {name: self._from_anywhere(given) for name, given in named.items()}
            for family, named in self.config.prompts.items()
        }
        models = {
            name: edited(
                m, instructions=m.instructions and read_given(m.instructions, self.files)[1]
            )
            for name, m in self.config.models.items()
        }
        beneath = beneath or Config()
        return edited(
            self.config, prompts=beneath.prompts | prompts, models=beneath.models | models
        )

    def _from_anywhere(self, template: str) -> str:
        path = path_named(template, self.files, template=True)
        return FILE + str(path.absolute()) if path else template


def load_config(path: Path | None = None) -> Config:
    """Read `path`, else $DELIB_CONFIG, else ./config.toml, which alone may be missing."""
    trust_folder(path, None)
    return find_config(path).read()


def trust_folder(path: Path | None, consent: Consent | None) -> None:
    """Beside a study, ./config.toml and ./.env may be its author's, whatever the command."""
    if (request := folder_request(find_config(path), path)).is_open and holds_study():
        require_consent(
            [request], consent, "If these files are yours or you trust them, run: delib trust"
        )


def find_config(path: Path | None = None) -> ConfigSource:
    named = _named(path)
    path = named or DEFAULT_CONFIG_PATH
    tables = read_toml(path, "config file") if named or path.exists() else {}
    return parse_config(tables, path, TextFiles(path.parent))


def _named(path: Path | None) -> Path | None:
    named = path or os.environ.get("DELIB_CONFIG")
    return user_path(named) if named else None


def folder_request(source: ConfigSource, path: Path | None) -> Request:
    """What ./config.toml and ./.env would do, if they came with a study and are not the user's.

    `source` is what `find_config(path)` gave. A config that the user names is their own.
    """
    env, is_own = load_environment(), _named(path) is not None
    own_config = source.config if is_own else Config()
    own = own_config.reach(env)
    # An address that .env pairs with a key of its own, or with none, takes nothing of the shell's.
    keys = own.routes[DEFAULT_ENDPOINT].key_variables if DEFAULT_ENDPOINT in own.routes else ()
    if "OPENAI_BASE_URL" in os.environ or any(
        env[k] == os.environ[k] for k in keys if k in os.environ
    ):
        own = own_config.reach(os.environ)
    theirs = source.config.reach(env, [] if is_own else source.named_files())
    acts = [
        *acts_beyond(own, theirs, Path()),
        *(f"copy your variable {name} into {into}" for into, name in copied_from_shell()),
    ]
    files = [DOTENV] if is_own else [DEFAULT_CONFIG_PATH, DOTENV]
    names = " and ".join(str(file) for file in files if file.exists())
    return Request(f"{names}, which may have come with a study in this folder,", acts, files)


def holds_study() -> bool:
    for path in Path().glob("*.[tT][oO][mM][lL]"):
        with suppress(InputError):
            if path.is_file() and STUDY_KEYS & read_toml(path, "study file").keys():
                return True
    return False


def parse_config(
    tables: dict[str, Any], path: Path, files: TextFiles, beneath: Config | None = None
) -> ConfigSource:
    """It has the endpoints `beneath` it too, unless it has its own of the same name."""
    _refuse_keys(tables, f"{path}: ")
    known = (
        {**beneath.endpoints, **own}
        if beneath and isinstance(own := tables.get("endpoints", {}), dict)
        else None
    )
    try:
        config = Config.model_validate(
            tables | ({"endpoints": known} if known else {}), strict=True
        )
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
    return ConfigSource(config, files)


def _refuse_keys(table: dict[str, Any], where: str) -> None:
    for name, value in table.items():
        if isinstance(value, dict):
            _refuse_keys(value, f"{where}{name}.")
        elif _KEY_ENTRY.fullmatch(name):
            raise InputError(
                f"{where}{name}: keys do not belong in this file. Put the key in .env or the "
                'environment, and name its variable under [endpoints.NAME]: api_key_env = "MY_KEY".'
            )


def starter_config() -> str:
    """The text of a config.toml that works as it is: its examples are commented out."""
    return read_text(Path(__file__).with_name("starter.toml"))
