from typing import Annotated, Literal

import numpy as np

from tabwash.core.messages import msg
from tabwash.core.parameters import Count, NonNegative, Positive, Within
from tabwash.impute.neural import networks, noise_search
from tabwash.impute.neural.recurrent import RecurrentImputer, Schedule
from tabwash.impute.neural.training import Trainer
from tabwash.impute.neural.windows import Batch


class GAN(RecurrentImputer):
    """Fill gaps in series from windows made by a generative adversarial network.

    Generator and Wasserstein critic are recurrent layers with time decay (GRUI). The two-stage form (Luo et
    al. 2018) learns to turn noise into windows, then searches for the noise that fits each window's readings.
    The end-to-end form (E2GAN, Luo et al. 2019) gets that vector from an encoder, and needs no search. So that
    seconds of training suffice, windows are centred, the vector reaches every step through a dense layer, and
    the two-stage generator is pretrained as a decoder. Fitting needs the extra `deep`; filling does not.
    It fills the same gaps as `impute.rnn`, less well. The two-stage form is far slower to fill.

    Parameters:
        variant: end_to_end or two_stage.
        window: The readings in a generated window.
        units: The size of each recurrent layer.
        latent: The length of the vector from which a window is generated.
        adversarial: The weight of the critic's verdict beside the mean squared error at the readings.
        searches: Steps of the search for each window's noise, in the two-stage form.
        steps: Training steps, each on one batch, so that training takes as long on any number of rows.
        batch_size: Windows in a batch.
        learning_rate: The largest step of the Adam optimiser.

    >>> wave = np.sin(np.arange(200) / 5).round(1)[:, None]
    >>> wave[102] = np.nan  # A crest.
    >>> bool(GAN(window=16, units=8, steps=60).fit_transform(wave)[102, 0] > 0.7)
    True
    """

    variant: Literal["end_to_end", "two_stage"] = "end_to_end"
    window: Annotated[int, Within(2, 10_000)] = 48
    units: Annotated[int, Within(1, 2048)] = 32
    latent: Annotated[int, Within(1, 2048)] = 64
    adversarial: NonNegative = 0.05
    searches: Count = 40
    steps: Count = 600
    batch_size: Annotated[int, Within(2)] = 32
    learning_rate: Positive = 0.005

    def _schedule(self) -> Schedule:
        return Schedule(self.window, self.units, self.steps, self.batch_size, self.learning_rate)

    def _shapes(self, columns: int) -> networks.Shapes:
        sizes = columns, self.units, self.window, self.latent
        return networks.encoder_shapes(*sizes) | networks.generator_shapes(*sizes) | networks.critic_shapes(*sizes[:2])

    def _train(self, trainer: Trainer) -> None:
        if self.variant == "two_stage":
            trainer.two_stage()
        else:
            trainer.end_to_end(self.adversarial)

    def _predict(self, layers: networks.Layers, batch: Batch) -> np.ndarray:
        if self.variant == "two_stage":
            return noise_search.search(layers, batch, self.searches, self.adversarial)
        return layers.generate(layers.encode(batch))

    def _reason(self, name: str) -> str:
        return msg("taken from a generated window that matches the readings around the gap")
