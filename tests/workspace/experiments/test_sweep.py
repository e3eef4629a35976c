import os
import shlex
import subprocess
import sys
from pathlib import Path
from shutil import which

import numpy as np
import pytest
from distributed import LocalCluster

from w2v_core import Model, TrainConfig, train
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import PASTED_TEXT_NAME, InlineText
from w2v_core.workspace.runs.reproducing import Reproduction, build_reproduction
from w2v_core.workspace.runs.summary import RunSummary

SWEEP_ARGUMENTS = shlex.split(
    "sweep sample:world --epochs 3 --threads 1 --device cpu --vary window=2,4"
)


def parse_rows(output):
    return [dict(cell.split("=", 1) for cell in line.split("\t")) for line in output.splitlines()]


def test_restarted_sweep_skips_finished_trials(run):
    first_rows = parse_rows(
        run(*SWEEP_ARGUMENTS, "--out", "d", "--vary", "seed=1,2", "--evaluate", "world")[1]
    )
    assert [(row["window"], row["seed"]) for row in first_rows] == [
        (w, s) for w in "24" for s in "12"
    ]
    assert {"seconds", "loss", "perplexity", "score", "coverage"} < set(first_rows[0])
    Path(first_rows[2]["file"]).unlink()
    rerun_rows = parse_rows(
        run(*SWEEP_ARGUMENTS, "--out", "d", "--vary", "seed=1,2", "--evaluate", "world")[1]
    )
    assert [row["status"] for row in rerun_rows] == ["skipped"] * 3 + ["finished"]
    assert rerun_rows[-1]["score"] == first_rows[2]["score"]

    status, _, stderr = run(*SWEEP_ARGUMENTS, "--out", "d", "--vary", "seed=1,2", "--lr", "0.01")
    assert (status, "other settings" in stderr) == (1, True)


@pytest.mark.exhaustive
def test_cluster_sweep_matches_local_sweep(run):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        status, output, _ = run(
            *SWEEP_ARGUMENTS, "--out", "there", "--scheduler", cluster.scheduler_address
        )
        with cluster.get_client() as client:
            trained = client.run(lambda: "w2v_core.training.engines.numba.kernels" in sys.modules)
    assert (status, len(parse_rows(output)), any(trained.values())) == (0, 2, True)
    for row in parse_rows(run(*SWEEP_ARGUMENTS, "--out", "here")[1]):
        local_model, cluster_model = (
            Model.load(Path(d, Path(row["file"]).name)) for d in ("here", "there")
        )
        np.testing.assert_array_equal(local_model.vectors.matrix, cluster_model.vectors.matrix)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("size=1", "no setting size"),
        ("dim=0", "from 1 to"),
        ("dim", "no values"),
        ("window=3", "twice"),
    ],
)
def test_invalid_vary_option_fails_before_training(run, vary, message):
    status, _, stderr = run(*SWEEP_ARGUMENTS, "--out", "d", "--vary", vary)
    assert (status, message in stderr, Path("d").exists()) == (1, True, False)


@pytest.mark.parametrize("pasted", [False, True])
def test_generated_command_and_script_reproduce_run(run, pasted):
    name = "-it's a book.txt"
    text = "Mrs Bennet met Lizzy at 5. Elizabeth’s aunt left Mrs Bennet. 孔明曰：“善。” " * 50
    Path(name).write_text(text, "utf-8")
    options = TextConfig(words=["Mrs Bennet", "Elizabeth = Lizzy"], keep_case=True)
    options = TextConfig(stop_words=["at"], keep_case=True) if pasted else options
    corpus = read_corpus([InlineText(PASTED_TEXT_NAME, text) if pasted else name], options)
    model = train(corpus, TrainConfig(threads=1, device="cpu", seed=7, epochs=3, subsample=0))
    reproduction = build_reproduction(
        RunSummary(model.config, options, model.history, 0, 0), corpus
    )

    assert reproduction.is_exact
    exec(reproduction.format_python_script(), {})
    np.testing.assert_array_equal(Model.load("model.w2v").vectors.matrix, model.vectors.matrix)
    shells = {
        "bash": sys.platform != "win32" and which("sh"),
        "powershell": which("powershell") or which("pwsh"),
    }
    for shell, program in ((shell, program) for shell, program in shells.items() if program):
        Path("model.w2v").unlink()
        system_path_environment = os.environ | {"PATH": os.defpath}  # as after `make run`
        subprocess.run(
            [program, "-c", reproduction.format_shell_command(shell, True)],
            check=True,
            env=system_path_environment,
        )
        np.testing.assert_array_equal(Model.load("model.w2v").vectors.matrix, model.vectors.matrix)


def test_powershell_command_quotes_user_words():
    options = TextConfig(words=["it's", "d’Arc $(x)"])
    config = TrainConfig(architecture="cbow", output_layer="nce", lr=0.1)
    lines = Reproduction(config, options, ["a b;.txt"]).format_shell_command("powershell")
    assert lines.splitlines() == [
        "Set-Content run_words.txt -Encoding UTF8 -Value 'it''s', 'd’’Arc $(x)'",
        "w2v-explorer train 'a b;.txt' --out=model.w2v --words=run_words.txt "
        "--architecture=cbow --output-layer=nce --lr=0.1",
    ]


def test_sweep_warns_of_ineffective_setting_and_unequal_coverage(run):
    common = ["sample:world", "--epochs", "1", "--output-layer", "hierarchical", "--negatives", "9"]
    assert "Negatives has no effect" in run("train", *common, "--out", "m.w2v")[2]
    varied = ["--vary", "min_count=1,100", "--evaluate", "world", "--out", "d"]
    status, output, stderr = run("sweep", *common, *varied)
    assert (status, len(parse_rows(output))) == (0, 2)
    assert "no effect" in stderr and "that all of them cover" in stderr


def test_sweep_trains_equivalent_configs_once(run, tmp_path, monkeypatch):
    monkeypatch.setattr("w2v_core.training.defaults.LARGE_CORPUS_TOKENS", 1)  # as for a large text
    monkeypatch.setattr("w2v_core.training.defaults._MAX_PPMI_SVD_TOKENS", 1)
    sweep = [
        "sweep",
        "sample:world",
        "--epochs",
        "1",
        *("--window=5", "--subsample=0.0001", "--lr=0.05"),  # the other settings that vary by aim
        "--vary",
        "aim=kind,topic,classic",
        "--out",
        ".",
    ]
    status, output, _ = run(*sweep)
    kind, topic, classic = (row.split("\t")[1:-1] for row in output.splitlines())
    assert (status, kind == classic != topic) == (0, True)
    assert Model.load(tmp_path / "aim=classic.w2v").config.aim == "classic"
    assert run(*sweep)[1].count("status=skipped") == 3
