"""The difference between two renderings of the editor, which static/parties/patch.js applies."""

from itertools import pairwise

from builder.parties.presenters.fragments import split_after_fragments

# Each item is a new line, or [start index, count] of old lines to copy.
HtmlPatch = list[str | list[int]]


def make_patch(old_html: str, new_html: str) -> HtmlPatch:
    """Return a patch that builds `new_html` from `old_html`.

    Only blocks that changed are compared line by line, in one pass. difflib takes quadratic time on
    a page's many equal lines.
    """
    if not old_html:
        return [*new_html.split("\n")]
    new_blocks = split_after_fragments(new_html)
    old_ranges = _locate_blocks(split_after_fragments(old_html))
    retained_blocks = set(new_blocks)
    replaced_lines: dict[int, str] = {}
    # A copy starts only where two lines match: a one-line match is rarely correct or worthwhile.
    start_indexes: dict[tuple[str, str], int] = {}
    for block, line_range in old_ranges.items():
        if block not in retained_blocks:
            lines = block.split("\n")
            replaced_lines.update(zip(line_range, lines, strict=True))
            start_indexes.update(zip(pairwise(lines), line_range, strict=False))
    patch: HtmlPatch = []
    for block in new_blocks:
        if block in old_ranges:
            _append_copy(patch, old_ranges[block])
        else:
            patch += _diff_block(block, replaced_lines, start_indexes)
    return patch


def _diff_block(
    block: str, old_lines: dict[int, str], start_indexes: dict[tuple[str, str], int]
) -> HtmlPatch:
    patch: HtmlPatch = []
    copied_range: list[int] = []
    next_index = -1  # The index in `old_lines` that would continue `copied_range`.
    for line, next_line in pairwise([*block.split("\n"), ""]):
        if old_lines.get(next_index) == line:
            copied_range[1] += 1
            next_index += 1
        elif (start_index := start_indexes.get((line, next_line))) is not None:
            copied_range, next_index = [start_index, 1], start_index + 1
            patch.append(copied_range)
        else:
            next_index = -1
            patch.append(line)
    return patch


def _locate_blocks(blocks: list[str]) -> dict[str, range]:
    """Return the line indexes that each of the consecutive `blocks` spans."""
    line_ranges, start_index = {}, 0
    for block in blocks:
        end_index = start_index + block.count("\n") + 1
        line_ranges[block] = range(start_index, end_index)
        start_index = end_index
    return line_ranges


def _append_copy(patch: HtmlPatch, line_range: range) -> None:
    if patch and isinstance(last_item := patch[-1], list) and sum(last_item) == line_range.start:
        last_item[1] += len(line_range)
    else:
        patch.append([line_range.start, len(line_range)])
