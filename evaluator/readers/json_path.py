"""`json`: follow a path of keys and indices, with wildcards."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import BinaryIO

from evaluator.readers.values import Unreadable, Values, number, quoted, select
from evaluator.spec import Metric

MAX_JSON_BYTES = 16_000_000

# An object is a tuple of its pairs, which keeps repeated keys. A number is its text.
Node = tuple[tuple[str, "Node"], ...] | list["Node"] | str | bool | None
JsonPath = Sequence[int | str]


def read_json(metric: Metric, stream: BinaryIO) -> float:
    document = _parse(stream.read(MAX_JSON_BYTES + 1))
    path = metric.json_path or ()
    values = Values(metric, in_cell=metric.regex)
    try:
        _follow(document, path, {0}, values)
    except RecursionError as error:
        raise Unreadable("the JSON is nested too deeply") from error
    return values.pick(missing=f"nothing is at the path {list(path)}")


def read_scores(line: str) -> dict[str, float | None]:
    """A scorer's last line. A name given twice, or anything but a finite number, is None."""
    pairs = _parse(line.encode(errors="replace"))
    if not isinstance(pairs, tuple):
        raise Unreadable(f"{quoted(line)} is not a JSON object of names and numbers")
    scores: dict[str, float | None] = {}
    for name, node in pairs:
        try:
            scores[name] = None if name in scores else number(_text(node))
        except Unreadable:
            scores[name] = None
    return scores


def _parse(data: bytes) -> Node:
    if len(data) > MAX_JSON_BYTES:
        raise Unreadable(f"too large: JSON is read up to {MAX_JSON_BYTES // 10**6} MB")
    try:
        node: Node = json.loads(
            data, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str
        )
    except ValueError as error:
        raise Unreadable(f"not valid JSON: {error}") from error
    except RecursionError as error:
        raise Unreadable("the JSON is nested too deeply") from error
    return node


def _text(node: Node) -> str:
    if isinstance(node, tuple | list):
        return "{…}" if isinstance(node, tuple) else "[…]"
    return node if isinstance(node, str) else json.dumps(node)


def _follow(node: Node, path: JsonPath, steps: set[int], values: Values) -> None:
    """Add each match once, in order. `steps` says how far along `path` this node may be."""
    for step, key in enumerate(path):
        if key == "**" and step in steps:
            steps = steps | {step + 1}
    is_leaf = not isinstance(node, tuple | list)
    if len(path) in steps and (is_leaf or not path or path[-1] != "**"):
        values.add(_text(node))
    if not node or not isinstance(node, tuple | list):
        return
    anywhere = {step for step in steps if step < len(path) and path[step] == "**"}
    chosen = {step + 1: _places(node, path[step]) for step in steps - anywhere - {len(path)}}
    for place in range(len(node)) if anywhere else sorted(set().union(*chosen.values())):
        child = node[place][1] if isinstance(node, tuple) else node[place]
        further = anywhere | {step for step, places in chosen.items() if place in places}
        _follow(child, path, further, values)


def _places(node: tuple[tuple[str, Node], ...] | list[Node], key: int | str) -> set[int]:
    if isinstance(node, list):
        if isinstance(key, int):
            return {key % len(node)} if -len(node) <= key < len(node) else set()
        if key.strip("*?0123456789"):
            return set()
        return set(select(key, [str(place) for place in range(len(node))]))
    names = [name for name, _ in node]
    places = select(str(key), names)
    for name, count in Counter(names[place] for place in places).items():
        if count > 1:
            raise Unreadable(f"ambiguous: an object has the key {quoted(name)} {count} times")
    return set(places)
