"""Reading YAML so that every value keeps its line, and nothing is silently dropped or retyped."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from biodist.errors import BiodistError, SettingError

MOST_BYTES = 2**20
MOST_VALUES = 100_000
MOST_DEPTH = 32

Keys = tuple[str | int, ...]

# YAML 1.1 would read 010 as eight, 1e-3 as text and no as false.
_PLAIN_VALUES: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(r"[-+]?(0|[1-9]\d{0,30})"), int),
    (re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?"), float),
    (re.compile(r"(?i)true|false"), lambda text: text.lower() == "true"),
    (re.compile(r"(?i)null|~|"), lambda text: None),
]


@dataclass
class Document:
    """The values of a study, and where each was written."""

    values: dict[str, Any]
    name: str = "The study"
    lines: dict[Keys, int] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Document":
        if not path.is_file():
            raise BiodistError(f"There is no study file {path}. `biodist init FOLDER` writes one.")
        if path.stat().st_size > MOST_BYTES:
            raise BiodistError(f"{path} is larger than {MOST_BYTES:,} bytes, the limit for a study file.")
        document = cls({}, str(path))
        with document.placing():
            document.values = document._value(_compose(path), ())
            if not isinstance(document.values, dict):
                raise BiodistError("A study is a set of keys, such as `output:` and `datasets:`.")
        return document

    @contextmanager
    def placing(self) -> Iterator[None]:
        """Give any error from the block this file's name, and the line if it has a place."""
        try:
            yield
        except BiodistError as error:
            keys = error.keys if isinstance(error, SettingError) else ()
            line = next(filter(None, (self.lines.get(keys[:n]) for n in range(len(keys), 0, -1))), None)
            raise BiodistError(f"{self.name}{f', line {line}' if line else ''}: {error}") from None

    def _value(self, node: yaml.Node | None, keys: Keys) -> Any:
        if len(keys) > MOST_DEPTH or len(self.lines) > MOST_VALUES:
            raise BiodistError(f"A study may hold {MOST_VALUES:,} values, nested {MOST_DEPTH} deep.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys)
        if isinstance(node, yaml.SequenceNode):
            self.lines.update({(*keys, n): item.start_mark.line + 1 for n, item in enumerate(node.value)})
            return [self._value(item, (*keys, n)) for n, item in enumerate(node.value)]
        if node is None or getattr(node, "style", None):
            return node and node.value
        return next((to(node.value) for form, to in _PLAIN_VALUES if form.fullmatch(node.value)), node.value)

    def _mapping(self, node: yaml.MappingNode, keys: Keys) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise SettingError(keys, "Put a value that has braces in quotes.")
            place, line = (*keys, key.value), key.start_mark.line + 1
            first, self.lines[place] = self.lines.get(place), line
            if key.value in own:
                raise SettingError(place, f"This key is repeated; it is also on line {first}. Keep one.")
            own[key.value] = self._value(value, place)
        merged = own.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise SettingError((*keys, "<<"), "Only keys with their values can be merged.")
            own = defaults | own
        return own


def _compose(path: Path) -> yaml.Node | None:
    try:
        return yaml.compose(path.read_bytes(), yaml.BaseLoader)
    except RecursionError:
        raise BiodistError(f"A study may be nested {MOST_DEPTH} deep.") from None
    except yaml.reader.ReaderError:
        raise BiodistError("This is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BiodistError(
            f"This is not valid YAML{line}: {error.problem}. Indent with plain spaces, not tabs, and put "
            "patterns and Windows paths in 'single quotes'."
        ) from None
