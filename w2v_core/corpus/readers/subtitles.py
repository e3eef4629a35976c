"""Speech extraction from SRT, WebVTT and ASS subtitles."""

import re

from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.sources import Records
from w2v_core.corpus.readers.transcripts import group_by_speaker, is_transcript, split_speakers

_FORMAT_SIGNATURES = {
    "vtt": re.compile(r"\s*WEBVTT"),
    "srt": re.compile(r"(?:.*\n){0,6}?\d+:\d+:\d+(?:[,.]\d+)? *--> *\d"),
    "ass": re.compile(r"\s*\[Script Info\]"),
}
_CUE_TIMES = re.compile(r"(?m)^ *([\d:.,]+) *--> *([\d:.,]+).*")
_WORD_TIME = re.compile(r"<[\d:.]+>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]+)?\s([^<>\n]+)>")  # WebVTT's own way to name a speaker
_SPEAKER_MARKER = "\ufdd1"  # delimits that name while pysubs2 strips the tags
_PUNCTUATED = re.compile(r"[.!?。！？]\W*$")


def detect_format(file: InputFile) -> str | None:
    return next(
        (name for name, start in _FORMAT_SIGNATURES.items() if start.match(file.prefix)), None
    )


def extract_speech(file: InputFile) -> str | list[Records]:
    """Extract a line per cue, without the lines that a rolling caption repeats."""
    from pysubs2 import SSAFile

    format, text = (
        detect_format(file),
        _VOICE.sub(rf"{_SPEAKER_MARKER}\1{_SPEAKER_MARKER}", _WORD_TIME.sub("", file.text)),
    )
    if format != "ass":
        # pysubs2 reads cue identifiers as speech, and skips non-standard timestamps.
        blocks = (block for block in re.split(r"\n\n+", text) if "-->" in block)
        cues = (block[block.rfind("\n", 0, block.index("-->")) + 1 :] for block in blocks)
        text = "\n\n0\n".join(["", *cues, ""]) if format == "vtt" else text + "\n\n0\n"
        format, text = "srt", _CUE_TIMES.sub(_normalize_cue_times, text)
    utterances, previous_lines, previous_end = [], list[str](), 0
    for cue in SSAFile.from_string(text, format).get_text_events():
        parts = cue.plaintext.split(_SPEAKER_MARKER)
        lines = [" ".join(x.split()) for x in "".join(parts[::2]).split("\n") if x.strip()]
        is_rolling = cue.start <= previous_end + 20  # milliseconds
        overlaps = [
            n
            for n in range(len(lines) + 1)
            if n and lines[:n] == previous_lines[-n:] and is_rolling
        ]
        if new_lines := lines[max(overlaps, default=0) :]:
            utterances.append(
                (cue.name or " & ".join(dict.fromkeys(parts[1::2])), " ".join(new_lines))
            )
        previous_lines, previous_end = lines, cue.end
    if not any(name for name, _ in utterances) and is_transcript(
        [line for _, line in utterances], True
    ):
        utterances = list(split_speakers(line for _, line in utterances))
    # In punctuated subtitles, a sentence may continue in the next cue.
    is_punctuated = (
        sum(bool(_PUNCTUATED.search(line)) for _, line in utterances) > len(utterances) / 3
    )
    records = group_by_speaker(utterances, " " if is_punctuated else "\n")
    return [records] if any(records.titles) else "".join(records.texts)


def _normalize_cue_times(times: re.Match[str]) -> str:
    def format_time(time: str) -> str:
        clock, _, fraction = time.replace(",", ".").partition(".")
        parts = ["0", "0", *clock.split(":")][-3:]
        return f"{':'.join(part.zfill(2) for part in parts)},{fraction.ljust(3, '0')[:3]}"

    return " --> ".join(map(format_time, times.groups()))
