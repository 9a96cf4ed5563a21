"""What all sections of a study share: unknown keys are refused, and faults are put in words."""

import reprlib
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from biodist.errors import SettingError, suggest


def not_a_switch(value: Any) -> Any:
    """pydantic would take true for 1."""
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def listed(value: Any) -> Any:
    """One value stands for a list of it."""
    return value if isinstance(value, list | tuple) else [value]


Count = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(not_a_switch)]
Names = Annotated[list[str], BeforeValidator(listed, json_schema_input_type=list[str | int] | str | int)]


class Section(BaseModel):
    """A mapping in a study file. Unknown keys are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: Any) -> Any:
        """A key with nothing after it is as good as absent."""
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if value is not None or key not in cls.model_fields}

    @classmethod
    def parse(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise _explained(error, cls) from None

    def _exactly_one(self, *keys: str) -> None:
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"Give exactly one of: {', '.join(keys)}")


def _explained(error: ValidationError, root: type[BaseModel]) -> SettingError:
    """One fault, in words. A misspelt key comes first, as it also shows up as a missing one."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    keys: list[str | int] = []
    schema = root.model_json_schema()
    section: Any = schema
    for key in fault["loc"]:
        options = [
            schema["$defs"][s["$ref"].split("/")[-1]] if "$ref" in s else s for s in section.get("anyOf", [section])
        ]
        section = next((option for option in options if option.get("type") == "object"), {})
        if not section:  # What follows names a position in a list or a branch of a union.
            break
        keys.append(key)
        known = section.get("properties", {})
        section = known.get(key) or section.get("additionalProperties") or {}
        section = section if isinstance(section, dict) else {}
    if isinstance(inner := fault.get("ctx", {}).get("error"), SettingError):  # From a section that was parsed alone.
        return SettingError((*keys, *inner.keys), inner.problem)
    if fault["type"] == "extra_forbidden":
        hint = "Put a space after the colon." if ":" in str(keys[-1]) else suggest(str(keys[-1]), known)
        return SettingError(tuple(keys), f"Unknown key. {hint}")
    if fault["type"] == "missing" and keys == list(fault["loc"]):
        return SettingError(tuple(keys), "This key is required.")
    problem = fault["msg"].removeprefix("Value error, ")
    if fault["type"] in ("model_type", "dict_type"):
        problem = "Input should be keys with their values"
    found = "" if isinstance(fault["input"], dict) else f", not {reprlib.repr(fault['input'])}"
    hint = ". Put a pattern in quotes" if keys[-1:] == ["pattern"] else ""
    return SettingError(tuple(keys), f"{problem}{found}{hint}.")
