"""Who trains and who tests. No person is on both sides of a test, and no frame of any split."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from gazesdk.arrays import Floats
from gazesdk.errors import InputError
from training.datasets.conventions import EYEDIAP, GAZE360, MPII
from training.datasets.gaze_set import GazeSet

Paper = Literal["haze", "channel-selection"]
# Gaze360's labels name no people, but its three files are divided by person.
_USUAL_TESTS = {MPII: ["p14"], EYEDIAP: ["p15", "p16"], GAZE360: ["test"]}
_HAZE_TESTS = {MPII: ["p00", "p02", "p14"]}
_VALIDATION_GROUP = {GAZE360: "val"}
_PEOPLE = ", people "


class Split(NamedTuple):
    training: Floats
    validation: Floats  # other frames of the training people
    test: Floats


def everyone(data: GazeSet) -> list[str]:
    return list(dict.fromkeys(data.people.tolist()))


def faces_of(data: GazeSet, people: Sequence[str]) -> Floats:
    known = everyone(data)
    if unknown := [person for person in people if person not in known]:
        raise InputError(f"{data.name} has nobody called {unknown[0]!r}: {', '.join(known[:30])}")
    return np.flatnonzero(np.isin(data.people, people))


def usual_test_people(data: GazeSet, paper: Paper) -> list[str]:
    """The paper's, if the set has them; else the last tenth."""
    people = everyone(data)
    usual = (_USUAL_TESTS | _HAZE_TESTS if paper == "haze" else _USUAL_TESTS).get(data.name)
    return usual if usual and set(usual) < set(people) else people[-max(1, len(people) // 10) :]


def split_by_person(data: GazeSet, test_people: Sequence[str], seed: int) -> Split:
    test = faces_of(data, test_people)
    others = np.setdiff1d(np.arange(len(data)), test)
    if not len(others):
        raise InputError(
            "nobody is left to train on: training needs two people or more, and "
            "`python -m training calibrate` adapts a model to one"
        )
    chosen = data.people[others] == _VALIDATION_GROUP.get(data.name, "")
    if chosen.any() and not chosen.all():
        return Split(others[~chosen], others[chosen], test)
    validation, training = draw(data, others, max(1, len(others) // 10), seed)
    return Split(training, validation, test)


def draw(data: GazeSet, indices: Floats, count: int, seed: int) -> tuple[Floats, Floats]:
    """`count` random faces, and the rest but for their copies."""
    moments, numbers = np.unique(data.moments[indices], return_inverse=True)
    places = np.random.default_rng(seed).permutation(len(moments))[numbers]
    drawn = np.argsort(places, kind="stable")[:count]
    rest = indices[places > places[drawn].max()]
    if len(rest) < 2:
        raise InputError(
            f"{len(moments)} distinct frames are too few to draw {count} and keep some"
        )
    return indices[drawn], rest


def describe_training(data: GazeSet, indices: Floats) -> str:
    """The line that travels with the weights, from which `people_seen` reads."""
    return data.name + _PEOPLE + json.dumps(np.unique(data.people[indices]).tolist())


def people_seen(training_data: str, data: GazeSet) -> list[str]:
    """Those of a set's people whom a model has been trained on."""
    prefix = data.name + _PEOPLE
    lists = [
        line.removeprefix(prefix) for line in training_data.split("\n") if line.startswith(prefix)
    ]
    return [person for people in lists for person in json.loads(people)]
