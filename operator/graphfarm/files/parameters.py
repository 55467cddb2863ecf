"""Parameter values from the command line and from files. They are text, exactly as written."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from graphfarm.files.errors import WrongInput


def read_parameters(file: Path | None, assignments: Sequence[str]) -> dict[str, str]:
    values = _read_file(file) if file else {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise WrongInput(f"-p takes NAME=VALUE, not '{assignment}'")
        values[name] = value
    return values


def _read_file(file: Path) -> dict[str, str]:
    try:
        if file.suffix.lower() == ".properties":
            import javaproperties

            return _unambiguous(javaproperties.loads(file.read_text("utf-8-sig")), file)
        values = yaml.load(file.read_bytes(), yaml.CBaseLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise WrongInput(f"{file}{line}: {error.problem}; put a value with : or # in quotes") from None
    except (ValueError, yaml.YAMLError) as error:
        raise WrongInput(f"{file} is not UTF-8 text in its format: {error}") from None
    if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
        raise WrongInput(f"{file}: expected lines of 'name: value', or of 'name=value' in a file named *.properties")
    return values


def _unambiguous(properties: dict[str, str], file: Path) -> dict[str, str]:
    """Java keeps quotes and stray spaces as part of a value, which is seldom what was meant."""
    for name, value in properties.items():
        is_quoted = len(value) > 1 and value[0] == value[-1] in "'\""
        if is_quoted or value.strip() not in ("", value):
            raise WrongInput(
                f"{file}: the value of {name}, {value!r}, has {'quotes' if is_quoted else 'spaces'} around it. "
                "Remove them or, if they belong to it, give it with -p or in a YAML file"
            )
    return properties
