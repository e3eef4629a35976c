import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from tests import gensim_reference
from tests.gensim_reference import compute_digest
from w2v_core import Model, Vectors
from w2v_core.common.container import Container


def test_vocab_lists_words_by_count(run):
    Path("a.txt").write_text("b A a c a b")
    assert run("vocab", "a.txt", "--min-count", "2") == (0, "a\t3\nb\t2\n", "")
    assert run("vocab", "a.txt", "--keep-case")[1].splitlines()[-2:] == ["A\t1", "c\t1"]


def test_train_similar_and_export_commands_share_model(run):
    options = ["--architecture", "skipgram", "--output-layer", "negative", "--epochs", "30"]
    status, out, _ = run(
        "train", "sample:world", "--out", "m.w2v", "--json", "--threads=1", *options
    )
    summary = json.loads(out)
    assert (status, summary["tokens"], len(summary["epoch_losses"])) == (0, 38_628, 30)
    assert {"vocabulary", "read_seconds", "train_seconds", "device", "engine"} < set(summary)
    assert Model.load("m.w2v").config.architecture == "skipgram"

    rows = [
        line.split("\t") for line in run("similar", "m.w2v", "king - man + woman")[1].splitlines()
    ]
    assert (len(rows), rows[0][0]) == (10, "queen")
    assert 0 < float(rows[0][1]) <= 1

    assert run("export", "m.w2v", "m.txt", "--format", "text")[0] == 0
    assert Path("m.txt").read_text().startswith(f"{summary['vocabulary']} 50\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("vocab missing.txt", "missing.txt cannot be opened"),
        ("train sample:world --out m --dim 0", "from 1 to 1,024"),
        ("train sample:world --out m --dim many", "invalid int value"),
        ("train sample:world --out no/such/m", "a directory that exists"),
        ("train book.txt --out book.txt", "also the input"),
        ("train sample:world --words names.txt --out names.txt", "also the input"),
        ("train sample:world --out m --lr 100", "lower the learning rate"),
    ],
)
def test_invalid_arguments_print_one_line_to_stderr(run, arguments, message):
    status, out, error = run(*arguments.split())
    assert status != 0
    assert out == ""
    assert message in error
    assert error.count("\n") == 1


def test_diverged_run_preserves_existing_model(run, model):
    model.save("m.w2v")
    assert "m-diverged.w2v" in run("train", "sample:world", "--out", "m.w2v", "--lr", "100")[2]
    assert Model.load("m.w2v").history == model.history
    assert Model.load("m-diverged.w2v").history.outcome == "diverged"


def test_gensim_loads_binary_export(run, seeded_vectors):
    seeded_vectors.export("v.txt")
    assert run("export", "v.txt", "v.bin")[0] == 0
    loaded = gensim_reference.load_and_query(Path("v.bin").read_bytes(), True)
    assert loaded["digest"] == compute_digest([seeded_vectors.words, seeded_vectors.matrix])


@pytest.mark.parametrize("suffix", [".json", ".npy", ".XLSX"])
def test_export_rejects_unsupported_extension(run, seeded_vectors, suffix):
    seeded_vectors.export("v.bin")
    status, _, errors = run("export", "v.bin", f"out{suffix}")
    assert (status, "cannot be exported" in errors, Path(f"out{suffix}").exists()) == (
        1,
        True,
        False,
    )


def test_csv_export_is_table_that_round_trips(run):
    vectors = Vectors(["a,b", "北京", "=cmd"], np.random.default_rng(0).normal(size=(3, 4)))
    vectors.export("v.bin")
    assert run("export", "v.bin", "v.csv")[0] == 0
    table = pd.read_csv("v.csv", index_col="word")
    assert list(table.index) == ["a,b", "北京", "'=cmd"]
    np.testing.assert_array_equal(table.to_numpy(np.float32), vectors.matrix)
    np.testing.assert_array_equal(Vectors.load("v.csv").matrix, vectors.matrix)


def test_export_format_follows_extension(run, model):
    model.save("m.w2v")
    assert run("export", "m.w2v", "m.bin")[0] == 0
    model.vectors.export("expected", "binary")
    assert Path("m.bin").read_bytes() == Path("expected").read_bytes()
    assert "not compressed" in run("export", "m.w2v", "m.txt.gz")[2]
    assert "copied whole" in run("export", "m.w2v", "few.w2v", "--limit", "10")[2]


def test_word_lists_accept_tables_and_comments(run):
    Path("a.txt").write_text("Mrs Bennet is in New York")
    Path("stop.txt").write_text("# words in the way\nis")
    Path("names.csv").write_text("Mrs Bennet,New York\nJane,Mr Darcy")
    workbook = Workbook()
    workbook.active.append(["Mrs Bennet", "New York"])
    workbook.save("names.xlsx")
    for names in ("names.csv", "names.xlsx"):
        out = run("vocab", "a.txt", "--words", names, "--stop-words", "stop.txt")[1]
        assert set(out.split()[::2]) == {"mrs_bennet", "in", "new_york"}


def test_queries_and_umap_worker_do_not_import_torch(model, tmp_path):
    model.save(tmp_path / "m.w2v")
    script = (
        "import sys, w2v_core.analysis.maps.worker; from w2v_core.cli import main\n"
        "assert main(['similar', sys.argv[1], 'king']) == 0; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "m.w2v"]).returncode == 0


def test_commands_read_csv_word_list_and_glove_vectors(run):
    Path("a.csv").write_text("id,text\n1,Lizzy met Mrs Bennet\n2,Elizabeth left\n")
    Path("names.txt").write_text("Elizabeth = Lizzy\r\nMrs Bennet\r\n", encoding="utf-16")
    _, out, stderr = run("vocab", "a.csv", "--words", "names.txt")
    assert out == "elizabeth\t2\nleft\t1\nmet\t1\nmrs_bennet\t1\n"
    assert 'column "text"' in stderr

    Path("glove.txt").write_text("a 1 0\nb 1 1\nb 0 0\nc 1 0.1\n")
    _, out, stderr = run("similar", "glove.txt", "a", "--limit", "3")
    assert (out, "duplicate" in stderr) == ("b\t0.707107\n", True)
    assert run("export", "glove.txt", "g.w2v", "--format", "model")[0] == 0
    assert run("similar", "g.w2v", "a", "--top", "1")[1].startswith("c\t")


def test_evaluate_prints_sections_coverage_and_misses(run):
    Path("v.txt").write_text("a 1 0\nb 1 1\nc 2 0\nd 2 2.1\ne -1 0\n")
    Path("q.txt").write_text(": one\n" + "a b c d\n" * 9 + "a b c e\n: two\na b c z\na b c d\n")
    lines = run("evaluate", "v.txt", "q.txt", "--missed")[1].splitlines()
    assert [re.sub(r"\t0\.\d+\t0\.9\d+(?=\t\d+$)", "\tINTERVAL", line) for line in lines[1:]] == [
        "one\t0.9000\t1.0000\t10\t10\tINTERVAL\t9",
        "two\t-\t0.5000\t1\t2\t-\t-\t1",
        "total\t0.9091\t0.9167\t11\t12\tINTERVAL\t10",
        "missed\tone\ta b c e\td",
    ]
    summary = json.loads(run("evaluate", "v.txt", "q.txt", "--json")[1])
    assert (summary["score"], summary["sections"]["two"]["score"]) == (10 / 11, None)
    assert summary["interval"][0] < summary["score"] < summary["interval"][1]


def test_commands_handle_chinese_in_non_utf8_locale(tmp_path):
    (tmp_path / "a.txt").write_text("北京 东京 café\n" * 20, encoding="utf-8")
    script = (
        "from w2v_core.cli import main\n"
        "for line in ('train a.txt --out m', 'export m v', 'similar v \\u5317\\u4eac'):\n"
        "    assert main(line.split()) == 0"
    )
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    out = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=ascii_only)
    assert "东京\t" in out.decode()


@pytest.mark.parametrize(
    "control", ["\x1b[2J", "\x07", "\x7f", "\x9b", "\u202e", "\u2066", "\udc9b", "\r", "\n"]
)
def test_control_characters_are_escaped(run, control):
    word = f"x{control}y"
    words = ["a", "b", "c", "d", word.replace("\udc9b", "\t")]
    vectors = {"input_vectors": np.array([[1, 0], [1, 1], [2, 0], [-1, 0], [2, 2.1]], "f")}
    import_warnings = [f"A flaw in {words[-1]}."]
    Container("vectors", {"words": words, "flaws": import_warnings}, vectors).write(Path("v.w2v"))
    Path("q.txt").write_text(": s\x1b\x9b\u202et\na b c d\n", encoding="utf-8")
    results = [
        run("similar", "v.w2v", "a"),
        run("similar", "v.w2v", f"{word}z"),
        run("evaluate", "v.w2v", "q.txt", "--missed"),
        run("evaluate", "v.w2v", "q.txt", "--missed", "--json"),
        run("vocab", word),
        run("vocab", "q.txt", f"--{word}"),
    ]
    for _, out, stderr in results:
        assert (out + stderr).replace("\t", "").replace("\n", "").isprintable()
    assert [line.count("\t") for line in results[0][1].split("\n")] == [1, 1, 1, 1, 0]
    assert "s\\x1b\\x9b\\u202et\t" in results[2][1]
    assert [stderr.count("\n") for _, _, stderr in results[-2:]] == [1, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="it allows no such names")
def test_saved_file_names_are_escaped(run):
    text = ["sample:world", "--epochs", "1"]
    assert run("train", *text, "--out", "m\x1bc")[1].endswith("Saved as m\\x1bc.\n")
    out = run("sweep", *text, "--vary", "dim=2", "--out", "d\x1bc")[1]
    assert out.endswith("\tfile=d\\x1bc/dim=2.w2v\n")


def test_ordinary_unicode_words_are_not_escaped(run):
    words = ["北京", "👩\u200d🔬", "می\u200cروم", "שלום\u200f", "a\\b", "café"]
    Vectors(["a", *words], np.ones((7, 2))).export("v.txt")
    assert run("similar", "v.txt", "a")[1] == "".join(f"{word}\t1.000000\n" for word in words)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no terminal devices")
def test_terminal_export_escapes_text_and_rejects_binary(run):
    Vectors(["a\x9bc"], [[1, 2]]).export("v.txt")
    master_fd, terminal_fd = os.openpty()
    assert "is a terminal" in run("export", "v.txt", os.ttyname(terminal_fd), "--format=binary")[2]
    assert run("export", "v.txt", os.ttyname(terminal_fd))[0] == 0
    os.close(terminal_fd)
    with os.fdopen(master_fd, "rb") as master_file:
        assert [master_file.readline(), master_file.readline()] == [b"1 2\r\n", b"a\\x9bc 1 2\r\n"]
