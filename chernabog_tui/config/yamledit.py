"""Changing one item of a top-level YAML list, and no character outside it."""

from textwrap import indent

import yaml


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


def _block(items: list[object], margin: int) -> str:
    dumped = yaml.safe_dump(items, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return indent(dumped, " " * margin) if items else ""
