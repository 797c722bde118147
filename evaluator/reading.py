"""Reading a task's own files, with errors that name the file and the key."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evaluator.errors import TaskError

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], data: Any, path: Path) -> Model:
    """Validate what was read from `path`, with one line for each wrong key."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        messages: dict[str, str] = {}
        for problem in error.errors():
            if problem["type"] == "too_short" and problem["input"]:
                continue  # A list is "too short" when its items are wrong, and they are reported.
            message = problem["msg"].removeprefix("Value error, ")
            plain = {"missing": "is missing", "extra_forbidden": "is not a known key"}
            messages.setdefault(_key(problem["loc"]), plain.get(problem["type"], message))
        lines = (": ".join(filter(None, (str(path), *pair))) for pair in messages.items())
        raise TaskError("\n".join(lines)) from error


def _key(location: tuple[int | str, ...]) -> str:
    """`("metrics", 0, "file")` as `metrics[1].file`, without pydantic's names for union arms."""
    key = ""
    for part in location:
        if isinstance(part, int):
            key += f"[{part + 1}]"
        elif "[" in part or part in ("str", "int", "float"):
            break
        else:
            key += f".{part}"
    return key.removeprefix(".")


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError as error:
        raise TaskError(f"{path} is missing. `rexbench task new` writes one.") from error
    except UnicodeDecodeError as error:
        raise TaskError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise TaskError(f"{path} can't be read: {error.strerror}") from error
    if (at := text.find("\0")) >= 0:  # PostgreSQL could not store it.
        line = text.count("\n", 0, at) + 1
        raise TaskError(f"{path} has a NUL character in line {line}. Save it as plain UTF-8 text.")
    return text
