import csv
import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import coref
from benchmarks.resolving import cluster
from coref.parallel import Job, keep_journal, resolve_all
from coref.resolver import SHIPPED

S = "Rebels attacked the café. The attack killed two."
COMMAND = [sys.executable, "-m", "coref", "resolve"]


@pytest.fixture(scope="module")
def many(tmp_path_factory, resolver):
    """A file of several batches, and its right output."""
    path = tmp_path_factory.mktemp("many") / "many.jsonl"
    path.write_text(
        "".join(
            json.dumps({"id": k, "text": f"{S} Police arrested {k} men."}) + "\n"
            for k in range(300)
        )
    )
    return path, "".join(coref.render(resolver.pipe(coref.read_documents(path)), "jsonl"))


def test_the_text_format_shows_each_chain_in_context(run, tmp_path):
    (tmp_path / "a.txt").write_text(S)
    out = run("resolve", tmp_path / "a.txt").out
    assert (
        out.index("Conflict.Attack")
        < out.index("Rebels [attacked] the")
        < out.index("The [attack] killed")
        < out.index("Life.Die")
    )


@pytest.mark.parametrize(
    ("encoding", "options"),
    [("utf-8-sig", []), ("utf-16", []), ("cp1252", ["--encoding", "cp1252"])],
)
def test_encodings(run, tmp_path, encoding, options):
    (tmp_path / "A.TXT").write_bytes(S.encode(encoding))
    assert run("resolve", tmp_path, "--format", "jsonl", *options).records[0]["text"] == S
    if options:
        result = run("resolve", tmp_path)
        assert result.status == 1 and "A.TXT, line 1" in result.err and "--encoding" in result.err


def test_jsonl_as_it_comes(run, tmp_path):
    records = [
        {"id": 7, "text": S, "own": [1]},
        {"id": 7, "text": ""},
        {"text": S, "events": "ignored"},
    ]
    (tmp_path / "a.jsonl.gz").write_bytes(
        gzip.compress("\r\n\r\n".join(map(json.dumps, records)).encode())
    )
    result = run("resolve", tmp_path / "a.jsonl.gz", "--format", "jsonl")
    assert [(r.get("id"), r.get("own"), len(r["events"])) for r in result.records] == [
        (7, [1], 3),
        (7, None, 0),
        (None, None, 3),
    ]


def test_a_bad_record_costs_neither_the_others_nor_an_earlier_output(run, tmp_path):
    source, out = tmp_path / "a.jsonl", tmp_path / "out.jsonl"
    source.write_text('{"text": "One died."}\n{"text": 5}\n{"text": \n{"text": "Two died."}\n')
    out.write_text("earlier")
    result = run("resolve", source, "-o", out)
    assert (
        result.status == 1 and "a.jsonl, line 2" in result.err and "a.jsonl, line 3" in result.err
    )
    assert (
        out.read_text() == "earlier"
        and (tmp_path / "out.partial.jsonl").read_text().count("\n") == 2
    )
    assert "overwrite an input" in run("resolve", tmp_path, "-o", source).err


def test_a_csv_cell_never_becomes_a_formula(run, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"id": "=1+1", "text": "@SUM(A1) " + S}))
    rows = list(
        csv.DictReader(
            io.StringIO(
                run("resolve", tmp_path / "a.jsonl", "--format", "csv").out.lstrip("\ufeff")
            )
        )
    )
    assert [row["text"] for row in rows] == ["attacked", "attack", "killed"]
    assert rows[0]["id"] == "'=1+1" and rows[0]["context"].startswith("'@")


def test_text_that_opens_like_json_stays_text_and_output_stays_json(run, tmp_path):
    (tmp_path / "a.txt").write_text('{"Quoted"} ' + S)
    (tmp_path / "b.txt").write_text('{"text": "", "k": [NaN, 1e999]}')
    first, second = run("resolve", tmp_path, "--format", "jsonl").records
    assert first["text"] == '{"Quoted"} ' + S and second["k"] == [None, None]


def test_unresolved_records_are_not_scored_as_zero(run, kitchen, many):
    assert "no system record" in run("score", kitchen / "dev.jsonl", many[0]).err


def test_help_and_version(run):
    assert run("--version").out.startswith("coref 0.")
    for command in ("resolve", "explain", "train", "tune", "score", "convert"):
        assert f"coref {command} " in run(command, "--help").out.partition("Examples:")[2]


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_workers_give_the_same_output_even_if_one_is_killed(many):
    path, wanted = many
    with subprocess.Popen(
        [*COMMAND, path, "--workers", "2", "--format", "jsonl"], stdout=subprocess.PIPE, text=True
    ) as process:
        first = process.stdout.readline()
        children = [
            pid
            for file in Path(f"/proc/{process.pid}/task").glob("*/children")
            for pid in file.read_text().split()
        ]
        os.kill(int(children[0]), signal.SIGKILL)
        assert first + process.stdout.read() == wanted
    assert process.returncode == 0


def test_a_dask_cluster_gives_the_same_output_even_if_a_worker_is_killed(many):
    path, wanted = many
    with cluster(2) as (address, workers):
        command = [
            *COMMAND,
            path,
            "--scheduler",
            address,
            "--model",
            SHIPPED / "en.model",
            "--format",
            "jsonl",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            first = process.stdout.readline()
            workers[0].kill()
            assert first + process.stdout.read() == wanted
    assert process.returncode == 0


def test_a_killed_run_resumes(many, run, tmp_path):
    (path, wanted), out = many, tmp_path / "out.jsonl"
    log = Path(f"{out}.progress-wal")
    with subprocess.Popen([*COMMAND, path, "-o", out]) as process:
        wait_for(lambda: log.exists() and log.stat().st_size > 100_000)
        process.kill()
    assert not out.exists()
    result = run("resolve", path, "-o", out)
    assert "Resuming" in result.err and out.read_text() == wanted and [*tmp_path.iterdir()] == [out]


def test_a_resumed_run_redoes_nothing(tmp_path, monkeypatch):
    documents, job, path = [coref.Document(S)], Job(), tmp_path / "journal"
    with pytest.raises(KeyboardInterrupt), keep_journal(path, job) as journal:
        first = list(resolve_all(documents, job, journal=journal))
        raise KeyboardInterrupt
    monkeypatch.delattr(coref.Resolver, "resolve_analysed")
    with keep_journal(path, job) as journal:
        assert list(resolve_all(documents, job, journal=journal)) == first


@pytest.mark.parametrize("end", ["pipe", "interrupt"])
def test_a_closed_pipe_and_ctrl_c_end_quietly(many, end):
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with subprocess.Popen([*COMMAND, many[0]], **options) as process:
        process.stdout.readline()
        if end == "pipe":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        assert process.stderr.read() == b""
    assert process.returncode != 0
