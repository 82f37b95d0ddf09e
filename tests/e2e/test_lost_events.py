"""What a trace says of the events that the process dropped."""
import pytest
from harness import Profile, corscope, report, workload
from tracing import SOURCES, by_trace_event, events_in, events_on_cue

UNKNOWN = "An unknown number of events may have been lost"


def trace_numbers(trace, runtime, arguments, *options):
    """Returns the numbers of the events that came, and what `events` said."""
    options = ["--providers", SOURCES, "--no-stacks", "--no-activities", "-o", trace, *options]
    events = events_on_cue(workload(runtime, *arguments), *options)  # read only at the end
    return [event["payload"]["number"] for event in events.all], events.stderr


def assert_loss_is_told(trace, stderr):
    """Every output has the count, or says that there is none. None of them says zero."""
    profile = Profile(trace)
    lost = profile.lost_samples
    assert lost != 0 and profile.lower_bound
    start = message = UNKNOWN
    if lost is not None:
        start = f"At least {lost:,} event{'s' * (lost > 1)}"
        message = f"{start} of the trace {'were' if lost > 1 else 'was'} lost"
    (finding,) = profile.findings
    assert finding["rule"] == "lost" and finding["text"].startswith(start)
    assert sum(note.startswith(message) for note in profile.notes) == 1
    assert message in stderr
    assert message in report(trace) and message in report(trace, "--format", "html")
    assert message in corscope("report", trace, "--format", "folded").stderr
    assert message in corscope("diff", trace, trace).stdout
    return lost


def test_scenario_21_received_and_lost_add_up(trace, runtime):
    """The thread that writes them lives until the trace ends, so the runtime counts them all."""
    numbers, stderr = trace_numbers(
        trace, runtime, ["numbered-events", 300_000, 0], "--buffer-size", "1"
    )
    assert numbers == sorted(set(numbers))
    # The runtime's last event, which describes the process, may be among those that were lost.
    assert 300_000 <= len(numbers) + assert_loss_is_told(trace, stderr) <= 300_001


def test_the_losses_of_a_thread_that_has_exited_are_told(trace, runtime):
    """.NET 11 does not count that thread's last losses, and earlier runtimes do."""
    numbers, stderr = trace_numbers(
        trace, runtime, ["numbered-events", 300_000, 1], "--buffer-size", "1"
    )
    lost = assert_loss_is_told(trace, stderr) or 0
    assert numbers == sorted(set(numbers))
    least = numbers[-1] + 1 if runtime >= 11 else 300_000
    assert least <= len(numbers) + lost <= 300_001


def test_the_losses_of_threads_that_got_no_event_through_are_told(trace, runtime):
    """Each thread takes 100 KB of the buffer, so ten of them fill it."""
    numbers, stderr = trace_numbers(trace, runtime, ["events-at-once", 300], "--buffer-size", "1")
    assert len(numbers) + (assert_loss_is_told(trace, stderr) or 0) <= 301 and len(numbers) < 300
    assert {event["event"] for event in events_in(trace).all} <= {"Numbered", "ProcessInfo"}
    *read, _ = by_trace_event(trace)
    providers = [event["provider"] for event in read]
    assert (providers.count("Test-Manifest"), providers.count("Corscope")) == (len(numbers), 1)


@pytest.mark.parametrize("arguments", [["numbered-events", 50_000, 4], ["events-at-once", 300]])
def test_a_trace_with_room_to_spare_has_lost_nothing(trace, runtime, arguments):
    numbers, stderr = trace_numbers(trace, runtime, arguments)
    assert sorted(numbers) == list(range(arguments[1]))
    profile = Profile(trace)
    assert (profile.lost_samples, profile.lower_bound) == (0, False) and "lost" not in stderr
