"""The paper's networks: an MLP, and a sector classifier with a ResNet for each sector."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import layers

from voxpost.base.arrays import Floats
from voxpost_tools.studies.direction.room import FIRST_DEG, LAST_DEG

BATCH = 32
#: GCC-PHAT peaks near 0.2 in this room.
INPUT_GAIN = 10.0
#: Each ResNet also learns this far past its sector's edges, where the classifier is least sure.
OVERLAP_DEG = 1.0
STAGES = 3

Predictor = Callable[[Floats], Floats]


def train_classifier(gcc: Floats, angles_deg: Floats, sectors: int, epochs: int) -> Predictor:
    """An MLP that gives each sample's chances of lying in each of equal sectors."""
    keras.utils.set_random_seed(0)
    front = [keras.Input(gcc.shape[1:]), layers.Rescaling(INPUT_GAIN), layers.Flatten()]
    hidden = [layers.Dense(units, "relu") for units in (96, 64)]
    model = keras.Sequential([*front, *hidden, layers.Dense(sectors, "softmax")])
    share = (angles_deg - FIRST_DEG) / (LAST_DEG - FIRST_DEG)
    labels = np.minimum(share * sectors, sectors - 1).astype(int)
    model.compile(_optimiser(len(gcc), epochs), "sparse_categorical_crossentropy")
    model.fit(gcc, labels, BATCH, epochs, verbose=0)
    return lambda inputs: np.asarray(model(inputs))


def train_mlp(gcc: Floats, angles_deg: Floats, epochs: int) -> Predictor:
    """The rival that the paper cites classifies direction, here into whole degrees."""
    chances = train_classifier(gcc, angles_deg, round(LAST_DEG - FIRST_DEG), epochs)
    return lambda inputs: FIRST_DEG + 0.5 + chances(inputs).argmax(axis=1)


def train_sector_resnets(
    gcc: Floats, angles_deg: Floats, sectors: int, width: int, units: int, epochs: int
) -> Predictor:
    chances = (
        train_classifier(gcc, angles_deg, sectors, max(epochs // 3, 1)) if sectors > 1 else None
    )
    half_deg = (LAST_DEG - FIRST_DEG) / sectors / 2
    centres_deg = FIRST_DEG + half_deg * (2 * np.arange(sectors) + 1)
    # One compiled model is reset for each sector, because compiling costs as much as training.
    model = _resnet(gcc.shape[1:], width, units)
    model.compile(_optimiser(len(gcc) // sectors, epochs), "mse")
    model.optimizer.build(model.trainable_variables)
    untrained = model.get_weights(), [state.numpy() for state in model.optimizer.variables]
    trained = []
    for centre_deg in centres_deg:
        model.set_weights(untrained[0])
        model.optimizer.set_weights(untrained[1])
        own = np.flatnonzero(np.abs(angles_deg - centre_deg) <= half_deg + OVERLAP_DEG)
        own = np.resize(own, -(-len(own) // BATCH) * BATCH)
        model.fit(gcc[own], (angles_deg[own] - centre_deg) / half_deg, BATCH, epochs, verbose=0)
        trained.append(model.get_weights())

    def predict(inputs: Floats) -> Floats:
        chosen = chances(inputs).argmax(axis=1) if chances else np.zeros(len(inputs), int)
        found_deg: Floats = centres_deg[chosen]
        for sector in np.unique(chosen):
            model.set_weights(trained[sector])
            turns = model.predict(inputs[chosen == sector], BATCH, verbose=0)
            found_deg[chosen == sector] += half_deg * turns[:, 0]
        return found_deg

    return predict


def _resnet(shape: tuple[int, ...], width: int, units: int) -> Any:
    keras.utils.set_random_seed(0)

    def block(x: Any, filters: int, size: Any = 3, stride: int = 1, padding: str = "same") -> Any:
        x = layers.ReLU()(layers.BatchNormalization(momentum=0.8)(x))
        return layers.Conv2D(filters, size, stride, padding)(x)

    inputs = keras.Input(shape)
    image = layers.Rescaling(INPUT_GAIN)(layers.Reshape((*shape, 1))(inputs))
    x = layers.Conv2D(width, 3, 2, "same")(image)
    for stage in range(STAGES):
        for _ in range(units):
            x = x + block(block(x, width << stage), width << stage)
        x = block(x, width << (stage + 1), stride=2)
    x = block(x, width << STAGES, x.shape[1:3], padding="valid")
    return keras.Model(inputs, layers.Dense(1, kernel_initializer="zeros")(layers.Flatten()(x)))


def _optimiser(samples: int, epochs: int) -> Any:
    steps = epochs * -(-samples // BATCH)
    return keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.003, steps))
