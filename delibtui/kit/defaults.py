"""Changing the default of a setting that every family has."""

from typing import Any

from pydantic import Field

from delibtui.engine.settings import Settings


def with_default(setting: str, default: Any) -> Any:
    """The field of a shared setting, with another default and the same help."""
    return Field(default, description=Settings.model_fields[setting].description)
