from typing import Annotated

import numpy as np

from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Positive, Within
from tabwash.impute.neural import networks
from tabwash.impute.neural.recurrent import RecurrentImputer, Schedule
from tabwash.impute.neural.training import Trainer
from tabwash.impute.neural.windows import Batch


class RNN(RecurrentImputer):
    """Fill gaps in series with a bidirectional recurrent network whose memory fades over a gap.

    Two gated recurrent layers with time decay (Che et al. 2018) read all the columns and the time of day, one
    forwards and one backwards, and correct a straight line through each gap. The network learns by restoring
    cells that are hidden from it. Fitting needs the extra `deep`; filling does not.

    Training takes 10 to 15 seconds on one core, and more `steps` help on large or complex logs. Every gap in a number
    column that had values at fit is filled, series' ends included; one longer than `window` from the other columns and
    the time of day alone. Fills keep the column's decimals, and the range seen at fit or in the series.

    Parameters:
        window: The readings that the network sees at once. About twice the longest gap is best.
        units: The size of each direction's memory.
        steps: Training steps, each on one batch, so that training takes as long on any number of rows.
        batch_size: Windows in a batch.
        learning_rate: The largest step of the Adam optimiser.

    >>> wave = np.sin(np.arange(200) / 5).round(1)[:, None]
    >>> wave[102] = np.nan  # A crest.
    >>> RNN(window=16, units=8, steps=20).fit_transform(wave)[102].tolist()
    [1.0]
    """

    window: Annotated[int, Within(2, 10_000)] = 96
    units: Annotated[int, Within(1, 2048)] = 32
    steps: Count = 400
    batch_size: Count = 32
    learning_rate: Positive = 0.01

    def _schedule(self) -> Schedule:
        return Schedule(self.window, self.units, self.steps, self.batch_size, self.learning_rate)

    def _shapes(self, columns: int) -> networks.Shapes:
        return networks.rnn_shapes(columns, self.units)

    def _train(self, trainer: Trainer) -> None:
        trainer.rnn()

    def _predict(self, layers: networks.Layers, batch: Batch) -> np.ndarray:
        return layers.rnn(batch)

    def _reason(self, name: str) -> str:
        return msg("a recurrent network's estimate from the readings before and after, in all columns")
