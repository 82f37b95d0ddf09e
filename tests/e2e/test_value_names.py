"""The types of values are named as reflection names them."""

import json
import re

from compiling import single
from debugging import debugging
from watching import watch_launched


def names_in(value, described):
    """Pairs of what is shown and what should be. A date or a collection shows no type."""
    if isinstance(value, dict) and "$type" in value:
        yield value["$type"], described["name"]
        for name, field in described["fields"].items():
            yield from names_in(value.get(name), field)


def nesting_of(text):
    return text.count("{") - text.count("}")


def wrong_short_names(texts, path):
    wrong, compared = [], 0
    for text, described in zip(texts, json.loads(path.read_text()), strict=True):
        pairs = [(re.match(r"([^{\[\"][^{]*) {", text), described)]
        for name, field in described["fields"].items():
            found = re.finditer(rf"(?<=[{{ ]){re.escape(name)} = (\w[^{{=\"]*) {{", text)
            pairs += [(x, field) for x in found if nesting_of(text[: x.start()]) == 1]
        pairs = [(found[1], expected["shortName"]) for found, expected in pairs if found]
        compared += len(pairs)
        wrong += [pair for pair in pairs if pair[0] != pair[1]]
    assert compared > 300
    return wrong


def test_full_names(runtime, path):
    options = ["--depth", "4", "--max-items", "1000"]
    watched = watch_launched(single(runtime, "ValueNames.cs", path), "ValueNames.Take", *options)
    values = [value for some in watched.args("values") for value in some]
    described = json.loads(path.read_text())
    pairs = [pair for x in zip(values, described, strict=True) for pair in names_in(*x)]
    assert [pair for pair in pairs if pair[0] != pair[1]] == [] and len(pairs) > 400
    assert values[1]["Nested"]["Content"]["$type"] == "Shop.Box<Shop.Order>"


def test_short_names_in_the_debugger(runtime, path):
    with debugging("--", *single(runtime, "ValueNames.cs", path, optimize=False)) as debugger:
        debugger("break ValueNames.Take")
        texts = []
        while "ValueNames.Take" in debugger.said("continue"):
            count = int(debugger.value("values.Length"))
            texts += [debugger.value(f"values[{i}]") for i in range(count)]
    assert wrong_short_names(texts, path) == []
    assert "Nested = Box<Box<Order>> {Content = Box<Order> {…}" in texts[0]
    assert "OfParameter = Box<Box<Uri>> {Content = Box<Uri> {…}" in texts[0]
    assert not [text for text in texts if "__Canon" in text]
