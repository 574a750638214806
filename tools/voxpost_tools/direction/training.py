"""Builds the direction model: the mask network, then the ResNet on its planes, scored and saved."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxpost.audio.boards import Board
from voxpost.audio.files import AudioFile
from voxpost.audio.geometry import degrees_apart
from voxpost.base.errors import VoxpostError
from voxpost.cli.arrays import microphone_blocks
from voxpost.direction import network
from voxpost.direction.estimator import DirectionModels
from voxpost.direction.frontend import MaskNetwork
from voxpost.direction.geometry import Layout
from voxpost.direction.locator import Locator
from voxpost.direction.planes import Planes
from voxpost.inference.model import Model
from voxpost_tools import corpus, export
from voxpost_tools.direction import examples, resnet, sounds
from voxpost_tools.direction.evaluation.accuracy import WatchedNetwork, confidence_table
from voxpost_tools.direction.evaluation.cases import labelled_files
from voxpost_tools.direction.examples import STEP, Setting, Table
from voxpost_tools.direction.mask_training import train_mask_network

MASK_SCENES_SHARE, MASK_EPOCHS = 0.2, 20
VALIDATION_SHARE = 0.05
#: One labelled recording in this many is kept for the score.
SCORED_ONE_IN = 5
TUNING_RATE = 0.001
#: Stored examples are on their own grid, so only whether it has a back matters.
FULL_CIRCLE, HALF_CIRCLE = Layout(np.eye(3)), Layout(np.array([[0.0, 0, 0], [0.1, 0, 0]]))


@dataclass(frozen=True)
class Recipe:
    """With a `board`, the model is for that array alone, and may learn from its `recordings`."""

    data: Path
    scenes: int
    epochs: int
    board: Board | None = None
    rt60_s: float | None = None
    recordings: Path | None = None


def train_direction(recipe: Recipe, out: Path, command: str, *, overwrite: bool) -> str:
    """Writes the model and its card, and returns the scores."""
    board = recipe.board
    positions_m = board.array.positions_m if board else None
    setting = Setting(recipe.data, positions_m, recipe.rt60_s, mounted=True)
    recorded = _recorded_examples(board, recipe.recordings) if board and recipe.recordings else []
    rivals = {"": out}
    if board:  # weighing bins takes no knowledge of the array
        shipped = DirectionModels().direction
        mask_network, rivals[", by the shipped model"] = shipped.mask_network, shipped.model.path
    else:
        mask_network = train_mask_network(
            setting, int(MASK_SCENES_SHARE * recipe.scenes), MASK_EPOCHS
        )
    table = resnet.resnet_examples(setting, mask_network, recipe.scenes)
    model = resnet.build_resnet()
    resnet.fit_resnet(model, table, recipe.epochs)
    unseen = (
        replace(setting, held_out=True),
        mask_network,
        int(VALIDATION_SHARE * recipe.scenes) + 1,
    )
    scored = {"simulated, unheard speakers": resnet.resnet_examples(*unseen)}
    if recorded:
        learned = examples.joined([t for at, t in enumerate(recorded) if at % SCORED_ONE_IN])
        resnet.fit_resnet(
            model, _with_as_many(learned, table), recipe.epochs, TUNING_RATE, mirror=False
        )
        scored["recordings kept out of training"] = examples.joined(recorded[::SCORED_ONE_IN])
    save(out, resnet.resnet_to_int8(model, table), mask_network, overwrite=overwrite)
    scores = "\n\n".join(
        score(path, name + by_whom, rows)
        for name, rows in scored.items()
        for by_whom, path in rivals.items()
    )
    export.write_card(out, card(recipe, command, scores), overwrite=overwrite)
    return scores


def save(out: Path, flatbuffer: bytes, mask_network: MaskNetwork, *, overwrite: bool) -> None:
    rng = np.random.default_rng(0)
    export.save_model(
        out,
        flatbuffer,
        kind=network.KIND,
        metadata={"planes": network.PLANES_VERSION, "echo_share": mask_network.echo_share},
        probe_inputs=[rng.uniform(-0.5, 1, (1, *shape)) for shape in resnet.INPUT_SHAPES],
        attachments={network.MASK_NAME: mask_network.layers.astype("<f4").tobytes()},
        overwrite=overwrite,
    )


def score(path: Path, name: str, table: Table) -> str:
    """Single windows through the saved model, grouped by the confidence that it gave."""
    read, rows = network.DirectionNetwork(Model(path)), []
    for maps, context, true_deg, ambiguous in zip(*table.values(), strict=True):
        layout = HALF_CIRCLE if ambiguous else FULL_CIRCLE
        estimate = read(Planes((maps * STEP).astype(np.float32), context), layout)
        truth_deg = degrees_apart(true_deg, 0) if ambiguous else true_deg
        rows.append((estimate.confidence, degrees_apart(estimate.azimuth_deg, truth_deg)))
    confidences, errors_deg = np.array(rows).T
    heading = f"Windows, {name}: the mean error is {errors_deg.mean():.1f} degrees."
    return f"{heading}\n\n{confidence_table(confidences, errors_deg)}"


def card(recipe: Recipe, command: str, scores: str) -> export.Card:
    arrays = (
        f"the array {recipe.board.name}" if recipe.board else "random arrays of 2 to 16 microphones"
    )
    tuned = " It was then tuned on labelled recordings." if recipe.recordings else ""
    return export.Card(
        "Direction",
        "An int8 ResNet that convolves round the circle, with a classifier of 24 sectors and a "
        "regressor of the angle in each. The file also carries the small network that weighs "
        "each bin of its input planes.",
        f"{recipe.scenes:,} simulated scenes on {arrays}, with varied rooms, elevations, noises "
        "and faults of gain, phase and position. Most have a wall, a table or small things close "
        f"to the array. {sounds.DESCRIPTION}{tuned}",
        [corpus.CREDITS[name] for name in sounds.CORPORA],
        command,
        scores,
    )


def _recorded_examples(board: Board, folder: Path) -> list[Table]:
    """The planes of each recording's speech, as the runtime finds them."""
    models, layout, tables = DirectionModels(), Layout(board.array.positions_m), []
    watched, locate = WatchedNetwork(models), Locator(board.array, models=models)
    for path, azimuth_deg in labelled_files(folder).items():
        watched.seen.clear()
        with AudioFile(path) as audio:
            locate(microphone_blocks(board, audio))
        if rows := [resnet.example(planes, layout, azimuth_deg) for planes, _ in watched.seen]:
            tables.append(examples.stacked(rows))
    if len(tables) < SCORED_ONE_IN:
        raise VoxpostError(
            f"{folder}: has speech in {len(tables)} recordings; {SCORED_ONE_IN} are needed"
        )
    return tables


def _with_as_many(recorded: Table, simulated: Table) -> Table:
    """Simulated rows keep the network from forgetting bearings that nobody recorded."""
    count = len(recorded["maps"])
    return examples.joined([recorded, {name: rows[:count] for name, rows in simulated.items()}])
