"""The `factorgraph` command."""

import json
import logging
import warnings
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import factorgraph as fg
from factorloom.commands import examples, new_app, run

app = new_app(
    "factorgraph",
    "Query, convert and draw discrete graphical models: UAI, libDAI, BIF, XMLBIF and Hugin NET.",
    examples("factorgraph infer asia.bif --given smoke=yes"),
)
logger = logging.getLogger("factorgraph")


class Task(StrEnum):
    mar = "mar"
    map = "map"  # type: ignore[assignment,unused-ignore]
    pr = "pr"


class MethodName(StrEnum):
    auto = "auto"
    bp = "bp"
    exact = "exact"
    gibbs = "gibbs"


_METHODS = {MethodName.bp: "BP", MethodName.exact: "Exact", MethodName.gibbs: "Gibbs"}
Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help=".uai, .fg, .bif, .xmlbif or .net; or .gz.")
]
EvidenceFile = Annotated[
    Path | None, typer.Option("--evidence", metavar="FILE", help="A UAI .evid file, or JSON.")
]
Given = Annotated[
    list[str] | None,
    typer.Option("--given", metavar="NAME=STATE", help="An observation; repeat for more."),
]
MethodOption = Annotated[
    MethodName,
    typer.Option("--method", case_sensitive=False, help="auto: exact if it fits in 2 GB."),
]
Encoding = Annotated[
    str, typer.Option("--encoding", metavar="E", help="Of files with no byte-order mark.")
]


@app.command(
    context_settings={"allow_extra_args": True},
    epilog=examples(
        "factorgraph infer asia.bif --given smoke=yes --given xray=no",
        "factorgraph infer grid.uai --evidence grid.uai.evid --task map --json",
    ),
)
def infer(
    context: typer.Context,
    model: Model,
    evidence: EvidenceFile = None,
    given: Given = None,
    task: Annotated[
        Task,
        typer.Option(case_sensitive=False, help="Marginals, the likeliest assignment, or log Z."),
    ] = Task.mar,
    method: MethodOption = MethodName.auto,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Print the marginals, the likeliest assignment, or the natural log of Z."""
    if task == Task.pr and method == MethodName.gibbs:
        raise typer.BadParameter("Gibbs sampling gives no log Z. Use exact or bp.")
    graph = fg.read(model, encoding=encoding)
    observed = _observed(graph, evidence, [*(given or []), *context.args], encoding)
    posterior = _posterior(model, graph, observed, method, task)
    result: dict[str, Any] = {}
    if task == Task.map:
        result["assignment"] = {name: posterior.assignment(name, names=True) for name in graph}
        result["log_score"] = posterior.log_score
        if posterior.log_score == -float("inf"):
            raise ValueError(
                f"{model}: {method} found no possible assignment. Try another --method."
            )
    else:
        if task == Task.mar:
            result["marginals"] = {
                name: dict(
                    zip(graph[name].state_names, posterior.marginals(name).tolist(), strict=True)
                )
                for name in graph
            }
        result["log_z"] = None if method == MethodName.gibbs else posterior.log_z
    result |= {"exact": posterior.exact, "converged": posterior.converged}
    print(json.dumps(result) if as_json else "\n".join(_lines(result)))


@app.command(
    epilog=examples("factorgraph convert asia.bif asia.uai", "factorgraph convert a.net a.bif.gz")
)
def convert(
    source: Annotated[Path, typer.Argument(metavar="IN")],
    target: Annotated[Path, typer.Argument(metavar="OUT")],
    encoding: Encoding = "utf-8",
) -> None:
    """Write a model in the format of OUT's extension."""
    if target.exists() and target.samefile(source):
        raise ValueError(
            f"The output would overwrite the input, {source}. Write it somewhere else."
        )
    fg.write(fg.read(source, encoding=encoding), target)


@app.command(
    context_settings={"allow_extra_args": True},
    epilog=examples("factorgraph draw asia.bif --given smoke=yes -o asia.svg"),
)
def draw(
    context: typer.Context,
    model: Model,
    out: Annotated[Path, typer.Option("-o", "--output", metavar="OUT", help=".svg, .png or .pdf.")],
    evidence: EvidenceFile = None,
    given: Given = None,
    method: MethodOption = MethodName.auto,
    encoding: Encoding = "utf-8",
) -> None:
    """Draw a model with its marginals."""
    graph = fg.read(model, encoding=encoding)
    observed = _observed(graph, evidence, [*(given or []), *context.args], encoding)
    fg.draw(graph, _posterior(model, graph, observed, method, Task.mar)).save(out)


def _observed(graph: "fg.FactorGraph", path: Path | None, given: list[str], encoding: str) -> Any:
    observed = fg.read_evidence(path, graph, encoding=encoding) if path else {}
    for pair in given:
        # A name or a state may hold an equals sign itself, as in age=>=65.
        cuts = [k for k, character in enumerate(pair) if character == "="]
        if not cuts:
            raise typer.BadParameter(f"expected NAME=STATE, not {pair!r}.", param_hint="--given")
        cut = next((k for k in cuts if pair[:k] in graph), cuts[0])
        variable = graph[_spelt(pair[:cut], [*graph])]
        observed[variable[...]] = _spelt(pair[cut + 1 :], variable.state_names)
    return observed


def _spelt(typed: str, names: list[str]) -> str:
    """Return the one name that differs from what was typed only by case or spaces around it."""
    alike = [name for name in names if name.casefold() == typed.strip().casefold()]
    return alike[0] if len(alike) == 1 and typed not in names else typed


def _posterior(
    model: Path, graph: "fg.FactorGraph", observed: Any, name: MethodName, task: Task
) -> "fg.Posterior":
    method = getattr(fg, _METHODS[name])() if name in _METHODS else None
    try:
        with warnings.catch_warnings(
            record=True, action="always", category=fg.ConvergenceWarning
        ) as caught:
            posterior = graph.infer(observed, method, task=task.value)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{model}: {error}") from None
    for warning in caught:
        logger.warning("%s", warning.message)
    return posterior


def _lines(result: dict[str, Any]) -> Iterator[str]:
    rows = result.get("assignment") or {
        name: "  ".join(f"{state} {p:.6g}" for state, p in marginals.items())
        for name, marginals in result.get("marginals", {}).items()
    }
    width = max(map(len, rows), default=0)
    yield from (f"{name:{width}}  {row}" for name, row in rows.items())
    for key, label in (("log_score", "log score"), ("log_z", "log Z")):
        if result.get(key) is not None:
            yield f"{label} = {round(result[key], 12) + 0:.10g}"
    yield (
        "exact"
        if result["exact"]
        else f"approximate, {'not ' * (not result['converged'])}converged"
    )


def main(arguments: list[str] | None = None) -> None:
    run(app, arguments, ValueError, MemoryError)
