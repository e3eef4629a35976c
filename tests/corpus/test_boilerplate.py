import random
import textwrap

import pytest

from tests.helpers import get_sentences
from w2v_core import Corpus
from w2v_core.corpus.corpus import load_sample_corpus
from w2v_core.corpus.samples.built_in import BUILT_IN_SAMPLES

rng = random.Random(0)
WORDS = ["river", "we", "crossed", "the", "old", "hill", "and", "saw", "a", "town", "slowly"]
LINES = [" ".join(rng.choices(WORDS, k=rng.randint(9, 14))) for _ in range(120)]
BOILERPLATE_CASES = {
    "bbcode": ("markup", lambda n, line: f"[quote=ann]{line}[/quote]"),
    "wiki": ("markup", lambda n, line: f"{line} {{{{cite|year={n}}}}}"),
    "lyrics": ("times", lambda n, line: f"[00:{n % 60:02}.20]{line}"),
    "hashes": ("ids", lambda n, line: f"{hash((n, 1)) % 16**12:012x}a123 {line}"),
    "footer": ("repeats", lambda n, line: line + f"\nPage {n} of our site" * (n % 6 == 0)),
}


@pytest.mark.parametrize("name", BOILERPLATE_CASES)
def test_boilerplate_is_detected_and_suggested_option_removes_it(name):
    kind, add_boilerplate = BOILERPLATE_CASES[name]
    text = "\n".join(add_boilerplate(number, line) for number, line in enumerate(LINES))
    (boilerplate,) = Corpus.from_text(text, lines="split").boilerplate
    assert (boilerplate.kind, boilerplate.example.lower() in text.lower()) == (kind, True)
    cleaned = Corpus.from_text(text, lines="split", **dict([boilerplate.suggested_option]))
    assert (get_sentences(cleaned), cleaned.boilerplate) == (LINES, ())
    assert "Removed from the text" in cleaned.notes[0]


def test_running_header_is_detected_inside_wrapped_sentences():
    lines = textwrap.wrap(". ".join(LINES * 2), 50)
    pages = [[f"THE RIVER BOOK {n}", *lines[n : n + 30]] for n in range(0, len(lines), 30)]
    text = "\n".join(line for page in pages for line in page)
    assert Corpus.from_text(text).boilerplate[0].example == "the river book 0"
    assert Corpus.from_text(text, drop_residue=True).tokens == len(" ".join(lines).split())


def test_vocab_command_suggests_boilerplate_option(run, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(f"10:{n % 60:02} {x}" for n, x in enumerate(LINES)))
    assert 'such as "10:00". --drop-residue drops them.' in run("vocab", "a.txt")[2]


def test_clean_text_has_no_boilerplate():
    assert [load_sample_corpus(name).boilerplate for name in BUILT_IN_SAMPLES] == [()] * len(
        BUILT_IN_SAMPLES
    )
    assert Corpus.from_text("\n".join(LINES)).boilerplate == ()
    assert Corpus.from_text("The cat sat on the mat. A dog ran by. " * 50).boilerplate == ()
