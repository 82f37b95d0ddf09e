"""What a text report leaves out of a tree or a table is summed in a row of its own."""
import re

import pytest
from compiling import single
from harness import Profile, record_to, report


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    path = tmp_path_factory.mktemp("cuts") / "paths.corscope"
    return record_to(path, single(10, "ManyStacks.cs", "allocate", 300, 9, 3), "--alloc=exact").path


def number(text):
    return int(re.sub(r"\D", "", text.partition("%")[2]) or 0)


@pytest.mark.parametrize("options", [["--tree"], ["--callers", "ManyStacks.Allocate"]])
def test_the_branches_of_a_tree_add_up(paths, options):
    text = report(paths, "--weight", "count", "--min-share", "5%", *options)
    assert re.search(r"\[\d+ smaller calle[er]s\]", text)
    width = 36 if options == ["--tree"] else 18
    lines = [line for line in text.split("\n\n")[-1].splitlines()[1:] if line[5] == "%"]
    rows = [(len(line[width:]) - len(line[width:].lstrip()), line) for line in lines]
    for i, (level, line) in enumerate(rows):
        branches = []
        for deeper, branch in rows[i + 1 :]:
            if deeper <= level:
                break
            branches += [number(branch[:16])] if deeper == level + 1 else []
        if branches or (width == 36 and "smaller" not in line):
            assert sum(branches) + number(line[18:width]) == number(line[:16]), line


def test_a_cut_table_ends_with_the_sum_of_the_rest(paths):
    rows = Profile(paths).tables["sites"]
    last = report(paths, "--top", "2").split("\n\n")[-2].splitlines()[-1]
    assert f" {sum(row['objects'] for row in rows[2:]):,} " in last
    assert last.endswith(f"and {len(rows) - 2} more")
