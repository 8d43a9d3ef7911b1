"""Evidence and costs, turned from what users write into one value a state."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from factorgraph.arrays import Floats, Ints, Mask
from factorgraph.errors import ImpossibleEvidenceError
from factorgraph.layout import Layout
from factorgraph.scores import log_scores
from factorgraph.variables import Declaration, Variables, unknown_state

Evidence = Mapping[Any, Any]  # from variables, or their name, to labels or a mask


def allowed_states(layout: Layout, evidence: Evidence) -> Mask:
    """Return whether the evidence allows each state. Evidence given twice must hold both times."""
    allowed = np.ones(layout.n_states, bool)
    settled = set()  # single variables given one label, which can't be impossible on its own
    for key, value in _items(evidence, "Evidence"):
        variables = layout.find(key)
        if not variables.declaration.shape and _observe(allowed, variables.declaration, value):
            settled.add(variables.name)
            continue
        states, values = variables.state_ids(), np.asarray(value)
        if values.dtype == bool:
            mask = _per_state(variables, states, values, "mask")
        else:
            chosen = variables.first_states() + state_indices(variables, value)
            if variables.ragged:
                mask = states == np.repeat(chosen, np.ravel(variables.n_states))
            else:
                mask = states == chosen[..., None]
        allowed[states[~mask]] = False
    if len(settled) == len(evidence):
        return allowed
    possible = np.logical_or.reduceat(allowed, layout.state_starts[:-1])
    if not possible.all():
        label = layout.label(int(possible.argmin()))
        raise ImpossibleEvidenceError(f"The evidence is impossible: it allows {label} no state.")
    return allowed


def _observe(allowed: Mask, single: Declaration, label: Any) -> bool:
    """Apply a valid label without NumPy's overhead, which would dwarf a small network's work."""
    if isinstance(label, str) and label in (single.names or ()):
        label = (single.names or ()).index(label)
    if type(label) is not int or not 0 <= label < single.counts:
        return False
    start, chosen = single.first_state, single.first_state + label
    allowed[start:chosen] = allowed[chosen + 1 : start + single.counts] = False
    return True


def state_costs(layout: Layout, cost: Mapping[Any, Any]) -> Floats:
    """Return the total cost of each state."""
    total = np.zeros(layout.n_states)
    for key, value in _items(cost, "A cost"):
        variables = layout.find(key)
        states, costs = variables.state_ids(), log_scores(value, f"The costs of {variables.name!r}")
        if np.isinf(costs).any():
            raise ValueError(f"The costs of {variables.name!r} must be finite.")
        np.add.at(total, states, _per_state(variables, states, costs, "cost"))
    return total


def state_indices(variables: Variables, value: Any) -> Ints:
    """Check labels, which are indices or names, and return an index for each variable."""
    # As objects, so that a list that mixes indices with names keeps them apart.
    labels = np.asarray(value)
    if labels.dtype.kind in "UO":
        labels = _indices_of_names(variables, np.asarray(value, object))
    elif labels.size and labels.dtype.kind not in "iu":
        raise TypeError(
            f"The evidence for {variables.name!r} is {labels.dtype}. Give integer indices, "
            "names of states, or a boolean mask of allowed states."
        )
    if labels.shape not in ((), variables.shape):
        raise ValueError(
            f"The labels for {variables.name!r} have shape {labels.shape}, but need the "
            f"variables' shape {variables.shape}. A mask must be boolean."
        )
    unknown = np.broadcast_to((labels < 0) | (labels >= variables.n_states), variables.shape)
    if unknown.any():
        place = np.unravel_index(unknown.argmax(), variables.shape)
        raise ValueError(
            f"{variables.declaration.label(int(variables.ids[place]))} has no state "
            f"{labels[place] if labels.ndim else labels}. "
            f"Its states are 0 to {variables[place].n_states - 1}."
        )
    return labels.astype(np.int64)


def _indices_of_names(variables: Variables, labels: Any) -> Ints:
    names = variables.state_names
    index = {name: k for k, name in enumerate(names)}
    indices = [index.get(label) if isinstance(label, str) else label for label in labels.flat]
    for label, found in zip(labels.flat, indices, strict=True):
        if not isinstance(found, int | np.integer):
            raise unknown_state(variables.name, label, names)
    return np.array(indices, np.int64).reshape(labels.shape)


def _per_state(variables: Variables, states: Ints, values: Any, noun: str) -> Any:
    if values.shape == states.shape:
        return values
    if not variables.ragged and values.shape == states.shape[-1:] != variables.shape:
        return np.broadcast_to(values, states.shape)
    hint = " Booleans are a mask; give labels as integers." if noun == "mask" else ""
    raise ValueError(
        f"The {noun} for {variables.name!r} has shape {values.shape}, but needs one entry "
        f"per state: shape {states.shape}.{hint}"
    )


def _items(mapping: Any, subject: str) -> Any:
    if not isinstance(mapping, Mapping):
        raise TypeError(
            f"{subject} must be a dict keyed by variables, not {type(mapping).__name__}."
        )
    return mapping.items()
