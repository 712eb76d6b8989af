"""The control flow of PTX as LLVM prints it."""

import re


def blocks_of(function):
    """Each block's successors. The first block is the entry, and those without a label get a number."""
    successors, block, is_open = {0: set()}, 0, True
    jump = r"(?:bra\S*\s+(\$L\w+)|\$L\w+: \.branchtargets([^;]*)|ret|trap|exit);"
    for label, guard, target, table in re.findall(rf"^(\$L\w+):|^\s(@\S+\s+)?{jump}", function, re.M):
        successors[block].update(re.findall(r"\$L\w+", target + table))
        following = label or len(successors)
        if (label and is_open) or guard:
            successors[block].add(following)
        successors[following], block, is_open = set(), following, bool(label or guard)
    return successors


def is_reducible(function):
    """Whether merging each block into its only predecessor leaves one block."""
    successors = blocks_of(function)
    reached = [0]
    for block in reached:
        reached += successors[block] - set(reached)
    before = {block: {other for other in reached if block in successors[other]} for block in reached[1:]}
    while single := next((block for block in before if len(before[block] - {block}) == 1), None):
        (parent,) = before.pop(single) - {single}
        before = {block: {parent if each == single else each for each in others} for block, others in before.items()}
    return not before


def has_only_reducible_loops(ptx):
    return all(map(is_reducible, re.findall(r"^{$(.*?)^}$", ptx, re.M | re.S)))
