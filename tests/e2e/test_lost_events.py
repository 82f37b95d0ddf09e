"""What a trace says of the events that the process dropped."""
import pytest
from harness import Profile, corscope, cue, report, running, workload
from tracing import SOURCES, by_trace_event, events_in, finish, tracing_of

UNKNOWN = "An unknown number of events may have been lost"


def trace_numbers(path, runtime, arguments, *options):
    """Returns the numbers of the events that came, and what `events` said."""
    options = ["--providers", SOURCES, "--no-stacks", "--no-activities", "-o", path, *options]
    with running(workload(runtime, "on-cue", *arguments)) as target:
        with tracing_of(target.pid, *options) as cli:
            cue(target)  # while no one reads
            events = finish(cli)
    return [event["payload"]["number"] for event in events.all], events.stderr


def assert_loss_is_told(path, stderr):
    """Every output has the count, or says that there is none. None of them says zero."""
    profile = Profile(path)
    lost = profile.lost_samples
    assert lost != 0 and profile.lower_bound
    start = UNKNOWN if lost is None else f"At least {lost:,} event"
    (finding,) = profile.findings
    assert finding["rule"] == "lost" and finding["text"].startswith(start)
    (note,) = (note for note in profile.notes if note.startswith(start))
    message = note.split(", so ")[0]
    assert message in stderr
    assert message in report(path) and message in report(path, "--format", "html")
    assert message in corscope("report", path, "--format", "folded").stderr
    assert message in corscope("diff", path, path).stdout
    return lost


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.nettrace"


def test_scenario_21_received_and_lost_add_up(path, runtime):
    """The thread that writes them lives until the trace ends, so the runtime counts them all."""
    numbers, stderr = trace_numbers(
        path, runtime, ["numbered-events", 300_000, 0], "--buffer-size", "1"
    )
    assert numbers == sorted(set(numbers))
    # The runtime's last event, which describes the process, may be among those that were lost.
    assert 300_000 <= len(numbers) + assert_loss_is_told(path, stderr) <= 300_001


def test_the_losses_of_a_thread_that_has_exited_are_told(path, runtime):
    numbers, stderr = trace_numbers(
        path, runtime, ["numbered-events", 100_000, 1], "--buffer-size", "1"
    )
    lost = assert_loss_is_told(path, stderr) or 0
    assert numbers[-1] < len(numbers) + lost <= 100_001


def test_the_losses_of_threads_that_got_no_event_through_are_told(path, runtime):
    """Each thread takes 100 KB of the buffer, so ten of them fill it."""
    numbers, stderr = trace_numbers(path, runtime, ["events-at-once", 300], "--buffer-size", "1")
    assert len(numbers) + (assert_loss_is_told(path, stderr) or 0) <= 301 and len(numbers) < 300
    assert {event["event"] for event in events_in(path).all} <= {"Numbered", "ProcessInfo"}
    *read, _ = by_trace_event(path)
    providers = [event["provider"] for event in read]
    assert (providers.count("Test-Manifest"), providers.count("Corscope")) == (len(numbers), 1)


@pytest.mark.parametrize("arguments", [["numbered-events", 50_000, 4], ["events-at-once", 300]])
def test_a_trace_with_room_to_spare_has_lost_nothing(path, runtime, arguments):
    numbers, stderr = trace_numbers(path, runtime, arguments)
    assert sorted(numbers) == list(range(arguments[1]))
    profile = Profile(path)
    assert (profile.lost_samples, profile.lower_bound) == (0, False) and "lost" not in stderr
