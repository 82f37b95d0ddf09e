"""Collections show their entries, in `watch` and `debug` alike."""

import itertools
import re

import pytest
from compiling import single
from debugging import debugging
from watching import watch_launched


def differences(path, shown):
    expected = [line.split("\t") for line in path.read_text().splitlines()]
    assert len(expected) > 150
    pairs = itertools.zip_longest(expected, shown)
    return [(name, got, text) for (name, text), got in pairs if got != text]


def test_each_collection_shows_what_it_would_enumerate(runtime, path):
    options = ["--format", "text", "--max-items", "200"]
    text = watch_launched(
        single(runtime, "Entries.cs", path, web=True), "Entries.Take", *options
    ).stdout
    assert not differences(path, re.findall(r"^  value = (.*)$", text, re.M))


def test_conditions_count_and_index_each_collection(runtime, path):
    wrong = 'value.Count != count || isPlain && value[17] != element || name.StartsWith("Bit")'
    program = single(runtime, "Entries.cs", path, web=True)
    watched = watch_launched(program, "Entries.Take", "--when", wrong)
    assert [name.split()[0] for name in watched.args("name")] == ["BitArray"]
    assert "counts as false" not in watched.stderr


def test_the_debugger_shows_each_collection_too(runtime, path):
    program = single(runtime, "Entries.cs", path, web=True, optimize=False)
    with debugging("--", *program) as debugger:
        debugger("break Entries.Take")
        shown = []
        while "Entries.Take" in debugger.said("continue"):
            shown.append(debugger.value("value"))
    assert not differences(path, shown)


def test_every_cut_is_marked(runtime):
    options = ["Cuts.Large", "--max-items", "3", "--max-string", "4"]
    hit = watch_launched(single(runtime, "Cuts.cs"), *options).only("Large")
    five, uncounted = [10, 11, 12, {"$more": 2}], hit["args"].pop("uncounted")
    assert hit["cut"] and hit["args"] == {
        "five": five,
        "header": {"$type": "Header", "Kind": 9, "Magic": [20, 21, 22], "Parts": five},
        "linked": [0, 1, 2, {"$more": 199_997}],
        "sorted": {"k000": 0, "k001": 1, "k002": 2, "$more": 997},
        "queue": [0, 1, 2, {"$more": 199_997}],
        "pairs": [{"$type": "System.ValueTuple<int, string>", "Item1": 1, "Item2": "a"}],
        "text": "0123… 199,996 more",
    }
    assert uncounted[:3] == [199_999, 199_998, 199_997]
    assert uncounted[3]["$at_least"] and 1000 < uncounted[3]["$more"] < 199_997
    text = watch_launched(single(runtime, "Cuts.cs"), *options, "--format", "text").stdout
    assert f"199997, … at least {uncounted[3]['$more']:,} more]\n" in text
    assert "  five = [10, 11, 12, … 2 more]\n" in text


def test_nothing_is_lost_of_unusual_collections(runtime):
    args = watch_launched(single(runtime, "Cuts.cs"), "Cuts.Unusual").only("Unusual")["args"]
    assert args["batch"] == {"$type": "Batch", "Name": "late", "_size": -1, "$items": [1, 2]}
    assert (args["group"]["Key"], args["group"]["$items"]) == ("all", [0, 1, 2])
    assert args["wrapper"]["list"] == {"$type": "Own", "Secret": 7}
    assert args["unset"]["array"] is None
    view = args["view"]
    assert (view["_underlying"], view["_min"], view["_max"]) == ([1, 2, 3], 2, 3)
    assert args["plugIn"]["Maybe"] == 5 and args["plugIn"]["Keys"][0]["$type"] == "Key"
    shallow = watch_launched(single(runtime, "Cuts.cs"), "Cuts.Unusual", "--depth", "1")
    assert shallow.args("alike") == [{"Key {…}": 1, "Key {…} (2)": 2}]


@pytest.mark.parametrize(
    "method, condition",
    [
        ("Large", 'sorted["k500"] == 500 && sorted["none"] == null && header.Magic[2] == 22'),
        ("Large", "queue[150000] == 150000 && five.Length == 5 && text[199999] == '9'"),
        ("Unusual", 'byId[-5] == "less" && byId[1099511627776] == "more" && byId[0] == null'),
        ("Unusual", 'batch.Count == 2 && batch._size == -1 && group.Key == "all"'),
    ],
)
def test_conditions_take_keys_and_far_indexes(method, condition):
    watched = watch_launched(single(10, "Cuts.cs"), f"Cuts.{method}", "--when", condition)
    assert len(watched.hits) == 1, watched.stderr


def test_a_count_that_is_not_known_is_not_made_up():
    watched = watch_launched(single(10, "Cuts.cs"), "Cuts.Large", "--when", "uncounted.Count > 0")
    assert not watched.hits and "has too many entries to go through" in watched.stderr


def test_the_debugger_shows_inline_arrays_and_takes_keys(runtime):
    with debugging("--", *single(runtime, "Cuts.cs", optimize=False)) as debugger:
        debugger("break Cuts.Large")
        debugger("continue")
        five = "[10, 11, 12, 13, 14]"
        assert debugger.value("five") == five
        header = f"Header {{Kind = 9, Magic = [20, 21, 22], Parts = {five}}}"
        assert debugger.value("header") == header
        assert debugger.value('sorted["k500"]') == "500"
        assert debugger.value("pairs[0].Item2") == '"a"'
        assert debugger.value("linked").endswith("198, 199, … 199,800 more]")
        assert "there is no such key" in debugger.said('print sorted["none"]')
        assert "as there are 200000" in debugger.said("print queue[200000]")


def test_collections_may_change_while_they_are_read(runtime):
    watched = watch_launched(single(runtime, "Cuts.cs", "change"), "Cuts.Changing")
    assert len(watched.hits) > 100
    for linked, *_ in watched.args("all"):
        assert all(word is None or "$more" in word or word[0] == "w" for word in linked)
