"""Makes a tool of a function: its docstring teaches the model, and its parameters are the arguments."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from lorelint.actions.skipped import Skipped
from lorelint.model import LoreError, dotted
from lorelint.wording import choices

Effect = Literal["reads", "notes", "adds", "changes"]
"""A tool that `notes` keeps a log or a buffer on the side, and works without it when it may not write."""
Answer = str | dict[str, Any]


@dataclass(frozen=True)
class Call:
    """What each tool's function is given first. It adds to `skipped` what the command would warn of."""

    root: Path
    may_write: bool
    skipped: list[Skipped] = field(default_factory=list)


def about(description: str, **limits: Any) -> Any:
    """Describes an argument to the model."""
    return Field(description=description, **limits)


class _Untitled(GenerateJsonSchema):
    """A title only repeats its argument's name, and the model pays for each."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Tool:
    def __init__(self, function: Callable[..., Answer], effect: Effect) -> None:
        self.name, self.effect, self._function = function.__name__, effect, function
        self.writes = effect in ("adds", "changes")
        paragraphs = (inspect.getdoc(function) or "").split("\n\n")
        self.description = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
        _, *parameters = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        self._arguments: type[BaseModel] = create_model(
            self.name, __config__=ConfigDict(extra="forbid"), **fields
        )

    def input_schema(self) -> dict[str, Any]:
        return self._arguments.model_json_schema(schema_generator=_Untitled)

    def run(self, call: Call, arguments: Mapping[str, Any]) -> Answer:
        """Raises `LoreError` for a bad argument, as the function does. Null is the same as absent."""
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            valid = self._arguments.model_validate(given)
        except ValidationError as error:
            faults = (f"`{dotted(fault['loc'])}`: {fault['msg']}." for fault in error.errors()[:10])
            hint = f"`{self.name}` takes {choices(self._arguments.model_fields, 'and')}."
            raise LoreError(" ".join(faults), hint=hint) from None
        return self._function(call, **dict(valid))
