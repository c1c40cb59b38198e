"""Makes a tool of a function: its docstring teaches the model, and its parameters are the arguments."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from lorelint.actions.skipped import Skipped
from lorelint.model import LoreError, dotted
from lorelint.records.state import State
from lorelint.wording import choices

Effect = Literal["reads", "notes", "adds", "changes"]
"""A tool that `notes` keeps a log or a buffer on the side, and works without it when it may not write."""
Answer = str | dict[str, Any]
JsonSchema = dict[str, Any]

_MAX_FAULTS_NAMED = 10


@dataclass(frozen=True)
class Call:
    """The first argument of each tool's function, which adds to `skipped` what the command would warn of."""

    root: Path
    may_write: bool
    skipped: list[Skipped] = field(default_factory=list)


def about(description: str, **limits: Any) -> Any:
    """Describe an argument to the model."""
    return Field(description=description, **limits)


class _SchemaWithoutTitles(GenerateJsonSchema):
    """Leaves out titles, which only repeat an argument's name and cost the model tokens."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _description(function: Callable[..., Answer]) -> str:
    """Return a function's docstring, with each paragraph on one line."""
    docstring = inspect.getdoc(function) or ""
    paragraphs = [" ".join(paragraph.split()) for paragraph in docstring.split("\n\n")]
    return "\n\n".join(paragraphs)


def _arguments_model(function: Callable[..., Answer]) -> type[BaseModel]:
    """Return a pydantic model of a function's parameters, less the `Call` that comes first."""
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {}
    for parameter in parameters:
        if parameter.default is parameter.empty:
            # To pydantic, a default of `...` means that the field is required.
            fields[parameter.name] = (parameter.annotation, ...)
        else:
            fields[parameter.name] = (parameter.annotation, parameter.default)
    return create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)


class Tool:
    """A function that a model may call."""

    def __init__(self, function: Callable[..., Answer], effect: Effect) -> None:
        self.name = function.__name__
        self.description = _description(function)
        self.effect = effect
        self.writes = effect in ("adds", "changes")
        self._function = function
        self._arguments = _arguments_model(function)

    def input_schema(self) -> JsonSchema:
        """Return a new copy of the JSON Schema of the tool's arguments."""
        return self._arguments.model_json_schema(schema_generator=_SchemaWithoutTitles)

    def run(self, call: Call, arguments: Mapping[str, Any]) -> Answer:
        """Call the function, or raise `LoreError` for a bad argument. A null argument counts as absent."""
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            validated = self._arguments.model_validate(given)
        except ValidationError as error:
            faults = error.errors()[:_MAX_FAULTS_NAMED]
            messages = [f"`{dotted(fault['loc'])}`: {fault['msg']}." for fault in faults]
            hint = f"`{self.name}` takes {choices(self._arguments.model_fields, 'and')}."
            raise LoreError(" ".join(messages), hint=hint) from None
        return self._function(call, **dict(validated))


class Toolset:
    """Tools that are offered together. `instructions` tell the model when to use them."""

    tools: Sequence[Tool] = ()
    instructions = ""

    def is_offered(self, state: State) -> bool:
        """Return whether a project has any use for these tools."""
        return True

    def fit_schemas(self, schemas: Mapping[str, JsonSchema], state: State, call: Call) -> None:
        """Add what is particular to a project to the tools' input schemas, which are given by tool name."""
