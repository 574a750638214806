import pkgutil
from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from voxpost.voice.classifier import shipped_path
from voxpost_tools import commands
from voxpost_tools.commands._shared import job
from voxpost_tools.dictionaries.excerpts import gather
from voxpost_tools.direction.vad_examples import vad_examples
from voxpost_tools.main import main
from voxpost_tools.parallel import workers
from voxpost_tools.simulation.sources import Sources
from voxpost_tools.voice.conditions import Surroundings
from voxpost_tools.voice.dataset import load_voices
from voxpost_tools.voice.examples import make_examples
from voxpost_tools.voice.held_sounds import Material

NO_MATERIAL = Material((), (), (), (), Surroundings())

JOBS = [
    module.name
    for module in pkgutil.iter_modules(commands.__path__)
    if module.name.startswith(("train", "evaluate", "reproduce"))
]


def training_examples(data):
    sources = Sources(data)
    return [
        *vad_examples(sources, 13).values(),
        *make_examples(load_voices(data / "voice/svd")[:2], NO_MATERIAL, shipped_path(), None),
        gather([row.path for row in sources.speech()], 64, speeds=2, seed=0),
    ]


def test_examples_do_not_depend_on_the_workers(synthetic_corpora, cluster):
    alone = training_examples(synthetic_corpora)
    for where in ({"jobs": 2}, {"dask_address": cluster.scheduler_address}):
        with workers(**where):
            np.testing.assert_equal(training_examples(synthetic_corpora), alone)
    assert cluster.scheduler.n_tasks > 0


def test_an_evaluation_does_not_depend_on_the_workers(corpus, cluster, capsys):
    printed = set()
    for where in ("--jobs=1", "--jobs=2", f"--dask={cluster.scheduler_address}"):
        assert (
            main(["evaluate", "direction", "abrupt", "--count=2", f"--data={corpus}", where]) == 0
        )
        printed.add(capsys.readouterr().out)
    assert len(printed) == 1
    assert cluster.scheduler.n_tasks > 0


def test_a_malformed_address_is_refused(capsys):
    assert main(["evaluate", "measures", "--dask", "tcp://127.0.0.1:abc"]) == 1
    assert "no Dask scheduler" in capsys.readouterr().err


def test_workers_get_paths_that_hold_in_any_folder():
    args = Namespace(data=Path("data"), models=[Path("a.tflite")], jobs=1, dask=None)
    job()(lambda _: None)(args)
    assert (args.data, args.models) == (Path.cwd() / "data", [Path.cwd() / "a.tflite"])
    assert args.typed.data == Path("data")


@pytest.mark.parametrize("name", JOBS)
def test_every_job_takes_both_options(name):
    import_module(f"{commands.__name__}.{name}").add_arguments(parser := ArgumentParser())
    assert {"--jobs", "--dask"} <= set(parser.format_help().split())


def test_no_jobs_is_refused(capsys):
    assert main(["evaluate", "measures", "--jobs", "0"]) == 1
    assert "--jobs" in capsys.readouterr().err
