"""Whatever is done to a file, it is refused by name, or read; and what is read runs or is refused."""

import random
import re

import pytest

from scheduler import InputError, Job, Site, Tasks, Workload, simulation
from scheduler.formats import json_format, read
from scheduler.model.errors import PlanError
from scheduler.model.tariff import Tariff
from tests.formats.files import ARCHIVES, FILES
from tests.formats.samples import sources

ODD = [
    "",
    "0",
    "-1",
    "0.5",
    "1,5",
    "1e9",
    "1e308",
    "1e-320",
    "9" * 30,
    "9" * 5000,
    "nan",
    "inf",
    *'x\0²<"\n:,',
]
ONE_JOB = Workload((Job("1", 0, (Tasks(),), 60),))


def damaged(original, chance):
    if isinstance(original, bytes):
        data = bytearray(original)
        data[chance.randrange(len(data))] = chance.randrange(256)
        return bytes(data)
    text = original
    for _ in range(chance.randint(1, 2)):
        pattern = chance.choice(
            [r"[\d.]+", r"[\d.]+", r"\w+", r"<(\w+)[^>]*>.*?</\1>", r' \w+="[^"]*"', r".+"]
        )
        if spots := list(re.finditer(pattern, text)):
            spot = chance.choice(spots)
            new = chance.choice(
                [chance.choice(ODD), chance.choice(ODD), spot[0] * 2, chance.choice(spots)[0]]
            )
            text = text[: spot.start()] + new + text[spot.end() :]
    return text


def outcome(files):
    """The models, or our error."""
    try:
        models = [imported.model for imported in read(sources(files))]
    except InputError as error:
        return error
    assert [json_format.loads(json_format.dumps(model)) for model in models] == models
    return models


def run(model):
    workload = model if isinstance(model, Workload) else ONE_JOB
    site = model if isinstance(model, Site) else workload.site or Site.of_nodes(4)
    tariff = model if isinstance(model, Tariff) else None
    try:
        assert len(simulation.simulate(workload, site, tariff=tariff).jobs) == len(workload.jobs)
    except InputError as error:
        if isinstance(error, PlanError):  # From our own policy, that is our fault.
            raise


@pytest.mark.parametrize("format", FILES | ARCHIVES)
def test_damage_gives_a_model_that_runs_or_our_error(format):
    files, chance = (FILES | ARCHIVES)[format], random.Random(format)
    clean = outcome(files)
    outcomes = [outcome(files | {"a": damaged(files["a"], chance)}) for _ in range(60)]
    errors = [error for error in outcomes if isinstance(error, InputError)]
    assert isinstance(clean, list)
    assert errors
    assert all(error.file for error in errors)
    for models in [models for models in outcomes if isinstance(models, list) and models != clean][:2]:
        run(models[0])
