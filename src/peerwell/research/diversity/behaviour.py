"""How members choose a group, learnt from their real choices.

Each choice is one period of an event-history model, whose units are the groups on offer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from peerwell.arrays import Floats
from peerwell.errors import InputError
from peerwell.hazards import NotEstimable, Panel, fit_hazards
from peerwell.research.diversity.forum import JOIN_FEATURES, RETURN_FEATURES, Forum, Options, Post

Act = Literal["founds", "joins", "returns"]

_MOST_CHOICES = {"joins": 1000, "returns": 5000}


class Turn(NamedTuple):
    """A real post. A simulation keeps its time, its author and its act, and redraws its group."""

    post: Post
    act: Act


@dataclass(frozen=True, eq=False)
class Behaviour:
    """Log rates for each unit of a feature."""

    joining: Floats
    returning: Floats


def find_turns(posts: Sequence[Post]) -> list[Turn]:
    turns, founded, joined = [], 0, set()
    for post in posts:
        act: Act = "returns" if (post.member, post.group) in joined else "joins"
        turns.append(Turn(post, "founds" if post.group == founded else act))
        founded = max(founded, post.group + 1)
        joined.add((post.member, post.group))
    return turns


def learn_behaviour(forum: Forum, turns: Sequence[Turn]) -> Behaviour:
    """From an even sample of the turns that follow `forum`, to which they are added."""
    sampled = set()
    for act, most in _MOST_CHOICES.items():
        places = [place for place, turn in enumerate(turns) if turn.act == act]
        sampled.update(places[:: len(places) // most + 1])
    choices: dict[Act, list[tuple[Options, int]]] = {"joins": [], "returns": []}
    for place, (post, act) in enumerate(turns):
        if place in sampled:
            offer = forum.to_join if act == "joins" else forum.to_return
            choices[act].append((offer(post.member, post.day), post.group))
        forum.add(post)
    return Behaviour(
        _weights(choices["joins"], JOIN_FEATURES, "join a group"),
        _weights(choices["returns"], RETURN_FEATURES, "return to one of their groups"),
    )


def _weights(choices: list[tuple[Options, int]], names: Sequence[str], doing: str) -> Floats:
    choices = [(options, chosen) for options, chosen in choices if len(options.groups) > 1]
    problem = f"The later posts do not show how members {doing}."
    if not choices:
        raise InputError(f"{problem} None of them had two to choose from.")
    sizes = [len(options.groups) for options, _ in choices]
    groups = np.concatenate([options.groups for options, _ in choices])
    features = np.hstack([options.features for options, _ in choices]).T
    taken = groups == np.repeat([chosen for _, chosen in choices], sizes)
    periods = np.repeat(np.arange(len(choices)), sizes)
    try:
        fit = fit_hazards(Panel(features, taken.astype(float), groups, periods, names))
    except NotEstimable as error:
        raise InputError(f"{problem} {error}") from None
    return fit.log_rates(np.eye(len(names)))


def rates(options: Options, weights: Floats) -> Floats:
    """In proportion to each option's chance."""
    log_rates = weights @ options.features
    return np.asarray(np.exp(log_rates - log_rates.max()))
