from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np

from tabwash.core.exhibits import Exhibit, HistogramExhibit, LinesExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, NonNegative, Positive, Within
from tabwash.core.table import Table
from tabwash.detect.bases.fences import bulk, upper_fence
from tabwash.detect.bases.row_detector import RowDetector
from tabwash.detect.multivariate.dense_network import LOSSES, Training, new_network, train

# Rows that the network is trained on. More make each epoch longer, and teach a small network little.
FIT_ROWS = 20_000
# Steps of training when `epochs` is not given, within these many epochs. More would sharpen the fit slowly.
UPDATES, EPOCH_LIMITS = 3_000, (10, 200)


class Autoencoder(RowDetector):
    """Score a row by how badly a narrow network rebuilds it.

    The network learns to reproduce up to 20,000 rows through its narrowest layer (Hawkins et al. 2002), so
    it rebuilds only what is usual. Grossly far rows are left out of the training. It does best when fitted
    on rows known to be normal and then given new ones. `loss_curve_` holds the training and validation loss.

    Parameters:
        layers: The sizes of all hidden layers, such as [16, 4, 16]. By default three, set by the width.
        activation: tanh, relu, sigmoid or linear. A narrowest layer between two others is always linear.
        loss: mae or mse, over the columns. It is both the training loss and the score.
        l2: The penalty on the squared weights.
        epochs: Passes over the rows. By default, enough for about 3,000 steps.
        batch_size: Rows in one step.
        learning_rate: Adam's first step size. It falls evenly to nothing.
        validation_split: The share of rows held out to choose the best epoch.

    >>> rows = [[n, n + n % 3] for n in range(100)]
    >>> Autoencoder().fit(rows).is_outlier([[75, 76], [95, 5]]).tolist()
    [False, True]
    """

    layers: Sequence[Count] | None = None
    activation: Literal["tanh", "relu", "sigmoid", "linear"] = "tanh"
    loss: Literal["mae", "mse"] = "mae"
    l2: NonNegative = 1e-5
    epochs: Count | None = None
    batch_size: Count = 64
    learning_rate: Positive = 0.01
    validation_split: Annotated[float, Within(0, 0.5)] = 0.1

    def _fit_table(self, table: Table) -> None:
        rng, embedding = self._rng(), self.embedding_
        inputs = self._inputs(self._sample_points(table, FIT_ROWS))
        inputs = rng.permutation(inputs[bulk(inputs, embedding.grains / embedding.units)])
        self.range_ = np.array([inputs.min(axis=0), inputs.max(axis=0)])
        held_out, training = np.split(inputs, [int(self.validation_split * len(inputs))])
        narrow = int(np.clip(len(embedding.columns) // 3, 1, 32))
        hidden = [4 * narrow + 8, narrow, 4 * narrow + 8] if self.layers is None else self.layers
        epochs = self.epochs or int(np.clip(UPDATES / np.ceil(len(training) / self.batch_size), *EPOCH_LIMITS))
        self.network_ = new_network(inputs.shape[1], hidden, self.activation, rng)
        plan = Training(self.loss, self.l2, epochs, self.batch_size, self.learning_rate)
        self.loss_curve_ = train(self.network_, training, held_out, plan, rng)

    def _inputs(self, points: np.ndarray) -> np.ndarray:
        """A network needs standardised input, whatever the units of the score."""
        return (points - self.embedding_.typical) / self.embedding_.units

    def _errors(self, points: np.ndarray) -> np.ndarray:
        inputs = self._inputs(points)
        # Clipped, or a network that extends its lines would rebuild a value far outside all that it saw.
        rebuilt = self.network_.outputs(np.clip(inputs, *self.range_))[-1]
        return LOSSES[self.loss][0]((rebuilt - inputs) * self.embedding_.units)

    def _score(self, points: np.ndarray) -> np.ndarray:
        return self._errors(points).mean(axis=1)

    def _blame(self, points: np.ndarray) -> np.ndarray:
        return self.embedding_.per_column(self._errors(points))

    def _threshold(self, scores: np.ndarray) -> float:
        # However exact the network, one column that is off by a spread and a half makes no outlier.
        units, power = self.embedding_.units, 1 if self.loss == "mae" else 2
        least = 1.5 * np.median(units) / len(units) ** (1 / power)
        return upper_fence(scores ** (1 / power), least=least) ** power

    def _exhibits(self, table: Table) -> list[Exhibit]:
        losses = zip((msg("training"), msg("validation")), self.loss_curve_.T, strict=True)
        lines: dict[str, np.ndarray] = {name: loss for name, loss in losses if not np.isnan(loss).all()}
        caption = msg("{loss} after each epoch.", loss=self.loss.upper())
        epochs = np.arange(1, len(self.loss_curve_) + 1)
        errors = self._row_scores(table.sample(FIT_ROWS, self._rng()))
        return [
            LinesExhibit(msg("Autoencoder loss"), epochs, lines, msg("epoch"), caption=caption),
            HistogramExhibit(msg("Reconstruction error"), errors, {msg("threshold"): self.threshold_}),
        ]
