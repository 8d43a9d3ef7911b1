"""A picture of a graph, with each variable's marginals."""

import io
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from factorgraph.errors import TooLargeError
from factorgraph.formats.network import named_variables
from factorgraph.graph import FactorGraph
from factorgraph.neighbours import to_networkx
from factorgraph.posterior import Posterior
from factorloom.archive import StrPath, atomic_output

MAX_NODES = 2500
_FORMATS = ("svg", "png", "pdf")
_WIDTH, _ROW, _MAX_ROWS = 1.3, 0.17, 5  # inches, of a variable's box


class Drawing:
    """It shows in a notebook. `figure` is Matplotlib's."""

    def __init__(self, figure: Any) -> None:
        self.figure = figure

    def save(self, path: StrPath) -> None:
        """Write SVG, PNG or PDF, by the extension."""
        format = Path(path).suffix.lower()[1:]
        if format not in _FORMATS:
            raise ValueError(f"{path}: a drawing's extension must be .svg, .png or .pdf.")
        data = self._render(format)
        with atomic_output(path) as file:
            file.write(data)

    def _repr_svg_(self) -> str:
        return self._render("svg").decode()

    def _render(self, format: str) -> bytes:
        import matplotlib

        buffer = io.BytesIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            if format == "svg":  # There the viewer's fonts set the text.
                warnings.filterwarnings("ignore", "Glyph")
            self.figure.savefig(
                buffer, format=format, dpi=min(150, 6000 / self.figure.get_figwidth())
            )
        return buffer.getvalue()


def draw(graph: FactorGraph, posterior: Posterior | None = None) -> Drawing:
    """Draw variables as boxes, with bars for a posterior's marginals, and factors as squares."""
    import networkx
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    if (n_nodes := graph.n_variables + graph.n_factors) > MAX_NODES:
        raise TooLargeError(
            f"The graph has {n_nodes:,} variables and factors, and a drawing holds {MAX_NODES:,}. "
            "For more, use fg.to_networkx with a tool such as Gephi."
        )
    network = to_networkx(graph)
    network.remove_nodes_from(
        [n for n, degree in network.degree if isinstance(n, int) and degree < 2]
    )
    names, states = named_variables(graph)
    at = _places(networkx, network, names)
    low, high = (f([*at.values()] or [[0, 0]], axis=0) + d for f, d in ((np.min, -1), (np.max, 1)))
    figure = Figure(figsize=high - low)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    for gate, style in ((False, "solid"), (True, "dashed")):
        lines = [(at[a], at[b]) for a, b, own in network.edges(data="gate") if own == gate]
        axes.add_collection(
            LineCollection(lines, colors="#888", linestyles=style, linewidths=1, zorder=0)
        )
    squares = np.reshape([at[node] for node in network if isinstance(node, int)], (-1, 2))
    axes.scatter(squares[:, 0], squares[:, 1], marker="s", color="#333", s=45, zorder=0.5)
    singles = (single for name in graph for single in graph[name].ravel())
    for name, own, single in zip(names, states, singles, strict=True):
        marginals = np.zeros(0) if posterior is None else posterior.marginals(single)
        shown = np.sort(np.argsort(-marginals, kind="stable")[:_MAX_ROWS])
        _box(
            axes,
            at[name],
            name,
            [(str(k) if isinstance(own, int) else own[k], marginals[k]) for k in shown],
        )
    return Drawing(figure)


def _places(networkx: Any, network: Any, names: list[str]) -> dict[Any, Any]:
    """Lay the graph out in inches, with variables on a lattice and factors between its points."""
    if not names:
        return {}
    layout = networkx.kamada_kawai_layout if len(network) < 300 else networkx.spectral_layout
    start = layout(network) if networkx.is_connected(network) else None
    at = networkx.spring_layout(network, pos=start, seed=0, iterations=10 if start else 100)
    factors = [node for node in network if isinstance(node, int)]
    side = math.ceil(math.sqrt(max(2.5 * len(names), len(factors) / 2)))
    points = np.indices((2 * side, 2 * side)).reshape(2, -1).T / 2
    is_cell = (points % 1 == 0).all(axis=1)
    wanted = [(at[name] + 1) / 2 * (side - 1) for name in names]
    places: dict[Any, Any] = dict(zip(names, _nearest(wanted, points[is_cell]), strict=True))
    centres = [np.mean([places[name] for name in network[factor]], axis=0) for factor in factors]
    places |= zip(factors, _nearest(centres, points[~is_cell]), strict=True)
    return {node: place * (1.5 * _WIDTH, 1.3) for node, place in places.items()}


def _nearest(wanted: list[Any], free: Any) -> Any:
    """Give each wanted place a free one of its own."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    return free[linear_sum_assignment(cdist(np.reshape(wanted, (-1, 2)), free, "sqeuclidean"))[1]]


def _box(axes: Any, centre: Any, name: str, rows: list[tuple[str, float]]) -> None:
    from matplotlib.patches import Rectangle

    height = _ROW * (len(rows) + 1.3)
    left, top = centre[0] - _WIDTH / 2, centre[1] + height / 2
    axes.add_patch(
        Rectangle((left, top - height), _WIDTH, height, facecolor="white", edgecolor="#333")
    )
    style = {"parse_math": False, "va": "center", "fontsize": 8}
    axes.text(centre[0], top - 0.65 * _ROW, _short(name, 20), ha="center", weight="bold", **style)
    for k, (state, probability) in enumerate(rows):
        y = top - _ROW * (k + 1.7)
        bar = Rectangle((left + 0.02, y - 0.4 * _ROW), (_WIDTH - 0.04) * probability, 0.8 * _ROW)
        axes.add_patch(bar).set(facecolor="#a6cee3", linewidth=0)
        axes.text(left + 0.05, y, _short(state, 14), **style)
        axes.text(left + _WIDTH - 0.05, y, f"{probability:.2f}", ha="right", **style)


def _short(text: str, length: int) -> str:
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= length else text[: length - 1] + "…"
