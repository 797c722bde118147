"""The kinds of value in a task's files, each with the message for a wrong one."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ByteSize, ConfigDict, Field


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


def _inside(path: str) -> str:
    parts = [part for part in path.removeprefix("/stage/").split("/") if part not in ("", ".")]
    absolute = path.startswith("/") and not path.startswith("/stage/")
    if absolute or ".." in parts or not parts:
        raise ValueError("must be a relative path without '..', such as 'results/score.json'")
    return "/".join(parts)


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from error
    return pattern


def _one_group(pattern: str) -> str:
    if re.compile(pattern).groups != 1:
        raise ValueError("needs exactly one group, around the number, as in 'ACC : (\\S+)'")
    return pattern


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("is not the name of an environment variable")
    if name == "REXBENCH_SEED":
        raise ValueError("is set by the evaluator")
    return name


def _has_unit(size: Any) -> Any:
    if not isinstance(size, str) or not size.strip().lower().endswith("b"):
        raise ValueError('needs a unit, as in "512MB" or "16GiB"')
    return size


RelativePath = Annotated[str, AfterValidator(_inside)]
Regex = Annotated[str, AfterValidator(_compiles)]
NumberRegex = Annotated[Regex, AfterValidator(_one_group)]
Variable = Annotated[str, AfterValidator(_variable)]
Size = Annotated[ByteSize, BeforeValidator(_has_unit), Field(gt=0)]
Count = Annotated[int, Field(gt=0, strict=True)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
