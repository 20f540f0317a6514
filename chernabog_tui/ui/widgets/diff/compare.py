"""Pairs a hunk's removed lines with its added lines, and finds the words that changed."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby, product, zip_longest

from chernabog_tui.ui.widgets.diff.patch import DiffLine, Hunk, Sign, lines_of

_WORD = re.compile(r"\w+|.")
_LONGEST_COMPARED = 1000
_MOST_PAIRS = 900
_ALIKE = 0.4

Pair = tuple[int | None, int | None]
"""The indexes in the hunk of two lines that are shown side by side."""


def hunk_between(old: str, new: str) -> Hunk:
    """One hunk that compares two whole texts."""
    before, after = lines_of(old), lines_of(new)
    lines: list[DiffLine] = []
    for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            lines += (DiffLine(Sign.SAME, before[at], at + 1, at - a + c + 1) for at in range(a, b))
        else:
            lines += (DiffLine(Sign.REMOVED, before[at], at + 1, None) for at in range(a, b))
            lines += (DiffLine(Sign.ADDED, after[at], None, at + 1) for at in range(c, d))
    return Hunk("", tuple(lines))


def aligned(lines: Sequence[DiffLine]) -> list[Pair]:
    pairs: list[Pair] = []
    changed = (Sign.REMOVED, Sign.ADDED)
    for is_change, group in groupby(range(len(lines)), lambda at: lines[at].sign in changed):
        run = list(group)
        if is_change:
            removed, added = ([at for at in run if lines[at].sign is sign] for sign in changed)
            pairs += _align(lines, removed, added)
        else:
            pairs += zip(run, run, strict=True)
    return pairs


def _align(lines: Sequence[DiffLine], removed: list[int], added: list[int]) -> Iterator[Pair]:
    """Pair the most similar lines, and pair the lines between those in order."""
    old = new = 0
    if 1 < len(removed) * len(added) <= _MOST_PAIRS:
        before, after = ([_words(lines[at].text) for at in side] for side in (removed, added))
        for left, right in _anchors(before, after):
            yield from zip_longest(removed[old:left], added[new:right])
            yield removed[left], added[right]
            old, new = left + 1, right + 1
    yield from zip_longest(removed[old:], added[new:])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text)) or {text.strip()}


def _anchors(before: list[set[str]], after: list[set[str]]) -> list[tuple[int, int]]:
    candidates = sorted(
        (-likeness, abs(left - right), left, right)
        for (left, old), (right, new) in product(enumerate(before), enumerate(after))
        if (likeness := 2 * len(old & new) / (len(old) + len(new))) >= _ALIKE
    )
    anchors: list[tuple[int, int]] = []
    for _, _, left, right in candidates:
        if all((left - above) * (right - beside) > 0 for above, beside in anchors):
            anchors.append((left, right))
    return sorted(anchors)


def changed_words(old: str, new: str) -> tuple[list[range], list[range]]:
    """The ranges in which each line differs from the other. Empty if the lines are too unlike."""
    if max(len(old), len(new)) > _LONGEST_COMPARED:
        return [], []
    texts = old, new
    # Highlight a change of indent only if it is the only difference.
    skipped = [0 if old.strip() == new.strip() else len(x) - len(x.lstrip()) for x in texts]
    words = [_WORD.findall(text[skip:]) for text, skip in zip(texts, skipped, strict=True)]
    changes = SequenceMatcher(str.isspace, words[0], words[1], autojunk=False).get_opcodes()
    kept = sum(len("".join(words[0][a:b]).strip()) for tag, a, b, _, _ in changes if tag == "equal")
    if kept < _ALIKE * min(len(text.strip()) for text in texts):
        return [], []

    def spans(side: int) -> list[range]:
        starts = list(accumulate(map(len, words[side]), initial=skipped[side]))
        found: list[range] = []
        for tag, *edges in changes:
            start, stop = (starts[edge] for edge in edges[2 * side : 2 * side + 2])
            if tag != "equal" and start < stop:
                if found and texts[side][found[-1].stop : start].isspace():
                    start = found.pop().start  # a phrase reads better than its words one by one
                found.append(range(start, stop))
        return found

    return spans(0), spans(1)
