"""The training loop that the direction stage's three networks share."""

import sys
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from voxpost_tools.direction.examples import Table

WARM_UP_SHARE = 0.03

Loss = Callable[[dict[str, Any]], Any]


def fit(
    model: Any, loss: Loss, table: Table, *, epochs: int, batch: int, rate: float, decay: float
) -> None:
    """AdamW, with a warm-up and a cosine decay. `loss` takes a batch of the table's rows."""
    rows = len(next(iter(table.values())))
    batch = min(batch, rows)
    steps = epochs * (rows // batch)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, steps, warmup_target=rate, warmup_steps=1 + int(WARM_UP_SHARE * steps)
    )
    optimiser = keras.optimizers.AdamW(schedule, weight_decay=decay, global_clipnorm=2.0)

    @tf.function  # type: ignore[untyped-decorator]
    def step(columns: dict[str, Any]) -> Any:
        with tf.GradientTape() as tape:
            value = loss({name: tf.cast(column, tf.float32) for name, column in columns.items()})
        optimiser.apply(tape.gradient(value, model.trainable_variables), model.trainable_variables)
        return value

    rng = np.random.default_rng(0)
    for epoch in range(epochs):
        batches = rng.permutation(rows)[: rows // batch * batch].reshape(-1, batch)
        losses = [step({name: column[at] for name, column in table.items()}) for at in batches]
        print(f"{model.name}, {epoch + 1}/{epochs}: loss {np.mean(losses):.4f}", file=sys.stderr)
