"""Changing one value of a YAML file, and no character outside it."""

from collections.abc import Sequence
from functools import reduce
from textwrap import indent

import yaml


def set_key(text: str, path: Sequence[str], value: object | None) -> str:
    """Set a nested key, or remove it if `value` is None, with any mapping that is left empty.

    The caller is to check the result, since an alias may share what was changed.
    """
    text += "\n" if text and not text.endswith("\n") else ""
    node = yaml.compose(text)
    if not isinstance(node, yaml.MappingNode):
        return text if value is None else text + _block(_nest(path, value), 0)
    for depth, name in enumerate(path):
        position = next((i for i, (key, _) in enumerate(node.value) if key.value == name), None)
        if position is None:
            return text if value is None else _add(text, node, _nest(path[depth:], value))
        below = node.value[position][1]
        if depth == len(path) - 1 or not isinstance(below, yaml.MappingNode):
            break
        node = below
    assert position is not None
    if value is not None:
        return _replace(text, node, position, _nest(path[depth + 1 :], value))
    if depth < len(path) - 1:
        return text
    text = _remove(text, node, position)
    return set_key(text, path[:-1], None) if depth and len(node.value) == 1 else text


def _nest(path: Sequence[str], value: object) -> object:
    return reduce(lambda inner, key: {key: inner}, reversed(path), value)


def _add(text: str, mapping: yaml.MappingNode, pair: object) -> str:
    if not mapping.flow_style:
        at = _end_of_line(text, _end(mapping))
        return text[:at] + _block(pair, mapping.value[0][0].start_mark.column) + text[at:]
    at = _end(mapping.value[-1][1]) if mapping.value else mapping.end_mark.index - 1
    return text[:at] + (", " if mapping.value else "") + _inline(pair)[1:-1] + text[at:]


def _replace(text: str, mapping: yaml.MappingNode, position: int, value: object) -> str:
    key, old = mapping.value[position]
    start, end = text.index(":", key.end_mark.index) + 1, _end(old)
    if mapping.flow_style or not isinstance(value, dict):
        return f"{text[:start]} {_inline(value)}{text[end:]}"
    below = _end_of_line(text, end)
    return text[:start] + text[end:below] + _block(value, key.start_mark.column + 2) + text[below:]


def _remove(text: str, mapping: yaml.MappingNode, position: int) -> str:
    key, value = mapping.value[position]
    start, end = key.start_mark.index, _end(value)
    if mapping.flow_style:
        if position + 1 < len(mapping.value):
            end = mapping.value[position + 1][0].start_mark.index
        elif position:
            start = _end(mapping.value[position - 1][1])
        return text[:start] + text[end:]
    line, below = text.rfind("\n", 0, start) + 1, _end_of_line(text, end)
    if comment := text[end:below].lstrip():
        return text[:start] + comment + text[below:]
    return text[:line] + text[below:]


def set_item(text: str, key: str, index: int, item: object | None) -> str:
    """Replace the item at `index`, remove it if `item` is None, or add it if that is the end.

    The caller is to check the result: a `{…}` document comes back as it was, and aliases may break.
    """
    text += "\n" if text and not text.endswith("\n") else ""
    root = yaml.compose(text)
    if not isinstance(root, yaml.MappingNode):
        return set_item(f"{text}{key}:\n", key, index, item)
    if root.flow_style:
        return text
    name, items = next(((k, v) for k, v in root.value if k.value == key), (None, None))
    if name is None or items is None:
        at, margin = root.end_mark.index, root.start_mark.column
        return set_item(f"{text[:at]}{' ' * margin}{key}:\n{text[at:]}", key, index, item)
    new = [] if item is None else [item]
    if isinstance(items, yaml.SequenceNode) and not items.flow_style:
        old, margin = items.value, items.start_mark.column
        end = _end_of_line(text, _end(old[min(index, len(old) - 1)]))
        start = end
        if index < len(old):
            start = text.rfind("\n", 0, text.rfind("-", 0, old[index].start_mark.index)) + 1
        return text[:start] + _block(new, margin) + text[end:]
    values = yaml.safe_load(text)[key] or []  # blank, or `[…]`: it becomes a block
    values[index : index + 1] = new
    start, end = items.start_mark.index, items.end_mark.index
    below = _end_of_line(text, end)
    block = _block(values, name.start_mark.column + 2)
    return text[:start].rstrip(" ") + text[end:below] + block + text[below:]


def _end(node: yaml.Node) -> int:
    """Where its last value ends. A block's own end mark takes in the comments after it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end(last[1] if isinstance(node, yaml.MappingNode) else last)
    return int(node.end_mark.index)


def _end_of_line(text: str, position: int) -> int:
    return text.index("\n", position - 1) + 1


def _block(value: object, margin: int) -> str:
    # A list's items are records, which read best with their short values on one line.
    style = None if isinstance(value, list) else False
    dumped = yaml.safe_dump(value, sort_keys=False, allow_unicode=True, default_flow_style=style)
    return indent(dumped, " " * margin) if value else ""


def _inline(value: object) -> str:
    dumped = yaml.safe_dump(
        [value], sort_keys=False, allow_unicode=True, default_flow_style=True, width=2**31
    )
    return dumped.strip()[1:-1]
