"""`--thread-starts`, which is also the example in the guide to adding a collector."""
import re
import textwrap

from harness import ROOT, report, workload


def test_each_start_is_counted_where_it_was_asked_for(record_either_way, runtime):
    recording = record_either_way(workload(runtime, "short-threads", 40, 2), "--thread-starts")
    view = recording.profile()
    assert (view.view, view.unit, view.notes) == ("thread-starts", "count", [])
    assert view.weight("Workloads.Shares.ShortThreads") == 40
    assert view.row("sites", method="Workloads.Work.Start")["count"] == 40
    assert "[none]" not in report(recording.path)


def test_the_guide_shows_all_the_code_that_there_is():
    guide = (ROOT / "docs" / "adding-a-collector.md").read_text()
    row, code = re.findall(r"```c\n(.*?)```", guide, re.S)
    own = ROOT / "src" / "agent" / "collectors" / "thread_starts.c"
    table = ROOT / "src" / "shared" / "format" / "collector_table.h"
    assert code == own.read_text() and textwrap.indent(row, "    ") in table.read_text()
    sources = [*(ROOT / "src").rglob("*.[ch]"), *(ROOT / "web").iterdir()]
    names = re.compile("THREAD_STARTER|thread[-_]starts")
    # This file only suggests the option to the user.
    advice = ROOT / "src" / "cli" / "analysis" / "memory_breakdown.c"
    assert {file for file in sources if names.search(file.read_text())} == {own, table, advice}
