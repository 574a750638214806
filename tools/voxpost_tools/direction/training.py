"""Builds the direction model: the mask network, then the ResNet on its planes, scored and saved."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from voxpost.audio.boards import Board
from voxpost.audio.files import AudioFile
from voxpost.audio.geometry import degrees_apart
from voxpost.base.errors import VoxpostError
from voxpost.cli.arrays import microphone_blocks
from voxpost.direction import network
from voxpost.direction.estimator import DirectionModels
from voxpost.direction.geometry import Layout
from voxpost.direction.planes import Planes
from voxpost.inference.model import Model
from voxpost_tools import export
from voxpost_tools.direction import examples, resnet
from voxpost_tools.direction.evaluation.accuracy import confidence_table, locate_with_windows
from voxpost_tools.direction.evaluation.cases import labelled_files
from voxpost_tools.direction.examples import STEP, SceneOptions, Table
from voxpost_tools.direction.mask_network import train_mask_network
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.sources import Sources

MASK_SCENES_SHARE, MASK_EPOCHS = 0.2, 20
VALIDATION_SHARE = 0.05
#: One labelled recording in this many is kept for the score.
SCORED_ONE_IN = 5
TUNING_RATE = 0.001
#: Stored examples are on their own grid, so only whether the array is a line matters.
FULL_CIRCLE, HALF_CIRCLE = Layout(np.eye(3)), Layout(np.array([[0.0, 0, 0], [0.1, 0, 0]]))


def train(
    options: SceneOptions, scenes: int, epochs: int, recorded: list[Table], out: Path, force: bool
) -> str:
    """Writes the model, tuned on any `recorded` examples, and returns its scores."""
    rivals = {"": out}
    if options.positions_m is not None:  # the mask network does not depend on the array
        shipped = DirectionModels().direction
        mask_network, rivals[", by the shipped model"] = shipped.mask_network, shipped.model.path
    else:
        mask_network = train_mask_network(options, int(MASK_SCENES_SHARE * scenes), MASK_EPOCHS)
    table = examples.resnet_examples(options, mask_network, scenes)
    model = resnet.build_resnet()
    resnet.fit_resnet(model, table, epochs)
    held_out = options._replace(sources=Sources(options.sources.data, held_out=True))
    count = int(VALIDATION_SHARE * scenes) + 1
    scored = {"simulated, held out": examples.resnet_examples(held_out, mask_network, count)}
    if recorded:
        learned = examples.joined([t for at, t in enumerate(recorded) if at % SCORED_ONE_IN])
        # As many simulated rows keep the network from forgetting bearings that nobody recorded.
        simulated = {name: rows[: len(learned["maps"])] for name, rows in table.items()}
        tuning = examples.joined([learned, simulated])
        resnet.fit_resnet(model, tuning, epochs, TUNING_RATE, mirror=False)
        scored["recordings kept out of training"] = examples.joined(recorded[::SCORED_ONE_IN])
    flatbuffer = resnet.resnet_to_int8(model, table)
    metadata = {"planes": network.PLANES_VERSION, "echo_share": mask_network.echo_share}
    members = {network.MASK_NAME: mask_network.layers.astype("<f4").tobytes()}
    export.save_model(out, flatbuffer, network.KIND, metadata, members, overwrite=force)
    pairs = product(scored.items(), rivals.items())
    return "\n\n".join(score(path, name + by_whom, rows) for (name, rows), (by_whom, path) in pairs)


def score(path: Path, name: str, table: Table) -> str:
    """Single windows through the saved model, grouped by the confidence that it gave."""
    estimate_of, rows = network.DirectionNetwork(Model(path)), []
    for maps, context, true_deg, ambiguous in zip(*table.values(), strict=True):
        layout = HALF_CIRCLE if ambiguous else FULL_CIRCLE
        estimate = estimate_of(Planes((maps * STEP).astype(np.float32), context), layout)
        truth_deg = degrees_apart(true_deg, 0) if ambiguous else true_deg
        rows.append((estimate.confidence, degrees_apart(estimate.azimuth_deg, truth_deg)))
    confidences, errors_deg = np.array(rows).T
    heading = f"Windows, {name}: the mean error is {errors_deg.mean():.1f} degrees."
    return f"{heading}\n\n{confidence_table(confidences, errors_deg)}"


def read_examples(board: Board, folder: Path) -> list[Table]:
    """A table for each labelled recording that has speech."""
    files = list(labelled_files(folder).items())
    found = parallel_map(partial(_recorded_rows, board), files, "file")
    tables = [examples.stacked(rows) for rows in found if rows]
    if len(tables) < SCORED_ONE_IN:
        raise VoxpostError(f"{folder}: has speech in {len(tables)} files; it needs {SCORED_ONE_IN}")
    return tables


def _recorded_rows(board: Board, file: tuple[Path, float]) -> list[Table]:
    """The planes of the recording's speech, as the runtime finds them."""
    (path, azimuth_deg), layout = file, Layout(board.array.positions_m)
    with AudioFile(path) as audio:
        _, windows = locate_with_windows(board.array, microphone_blocks(board, audio))
    return [examples.resnet_row(planes, layout, azimuth_deg) for planes, _ in windows]
