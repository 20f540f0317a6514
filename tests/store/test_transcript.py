"""Transcripts stay bounded, and readable after a crash."""

import pytest

from chernabog_tui.store.agents.transcript import MAX_TEXT, Notice, Prose, Transcript


@pytest.fixture
def transcript(home):
    return Transcript(home.transcript(1))


def texts(transcript, *where):
    return [event.text for event in transcript.read(*where)[0]]


def test_reading_goes_on_from_where_it_stopped(transcript):
    assert transcript.read() == ([], 0)
    transcript.append(Prose(text="één\r\n\u2028"))
    events, offset = transcript.read()
    transcript.append(Prose(text="two"))
    assert (events, texts(transcript, offset)) == ([Prose(text="één\r\n\u2028")], ["two"])
    assert texts(transcript, 3) == ["two"]


def test_a_full_transcript_says_so_once_and_stops_growing(home):
    transcript = Transcript(home.transcript(1), max_bytes=100)
    for _ in range(20):
        transcript.append(Prose(text="x" * 30))
    assert [type(event) for event in transcript.read()[0]] == [Prose, Prose, Notice]
    assert transcript.full


def test_a_long_text_keeps_its_start_and_its_end(transcript):
    transcript.append(Prose(text=f"start{'x' * 3 * MAX_TEXT}end"))
    (text,) = texts(transcript)
    assert (text[:5], text[-3:], len(text) < MAX_TEXT + 100) == ("start", "end", True)


def test_a_lone_surrogate_is_replaced(transcript):
    transcript.append(Prose(text="a\ud83d"))
    assert texts(transcript) == ["a?"]


def test_a_torn_line_costs_only_itself(transcript):
    transcript.append(Prose(text="before"))
    whole = transcript.size
    with transcript.path.open("a") as file:
        file.write('{"type":"prose","te')
    assert transcript.read()[1] == whole
    transcript.append(Prose(text="after"))
    assert texts(transcript) == ["before", "after"]
