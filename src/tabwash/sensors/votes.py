"""Several sensors' evidence as one score. Evidence and score are above 1 for an alarm; NaN evidence abstains."""

import numpy as np

# Evidence to this power is the odds of an alarm: half the threshold gives 6%, twice the threshold 94%.
SHARPNESS = 4
# No sensor is wholly believed, or two that contradict each other would leave nothing to normalise.
MOST_RELIABLE = 0.999


def majority(evidence: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The highest evidence that more than half of the weight present reaches. A tie is no alarm."""
    order = np.argsort(-evidence, axis=1, kind="stable")
    ordered = np.take_along_axis(evidence, order, axis=1)
    so_far = np.cumsum(np.where(np.isnan(ordered), 0.0, weights[order]), axis=1)
    decisive = (so_far > so_far[:, -1:] * (0.5 + 1e-12)).argmax(axis=1)
    return np.where(so_far[:, -1] > 0, ordered[np.arange(len(ordered)), decisive], np.nan)


def dempster_shafer(evidence: np.ndarray, reliability: np.ndarray) -> np.ndarray:
    """(rows, 3): the masses of alarm, normal and unknown under Dempster's rule (Shafer 1976).

    A sensor splits its reliability between alarm and normal by its evidence, and leaves the rest unknown.
    """
    masses = np.tile([[0.0], [0.0], [1.0]], len(evidence))
    for column, trust in zip(evidence.T, np.minimum(reliability, MOST_RELIABLE), strict=True):
        odds = np.minimum(np.nan_to_num(column), 1e6) ** SHARPNESS
        trust = np.where(np.isnan(column), 0.0, trust)
        said = np.array([trust * odds / (1 + odds), trust / (1 + odds)])
        decided = masses[:2] * (said + 1 - trust) + masses[2] * said
        masses = np.vstack([decided, masses[2] * (1 - trust)])
        masses /= masses.sum(axis=0)
    return masses.T


def agreement_with_majority(evidence: np.ndarray) -> np.ndarray:
    """How often each sensor votes as the majority does, with alarms and quiet rows counting alike."""
    verdict = majority(evidence, np.ones(evidence.shape[1])) > 1
    voted, agrees = ~np.isnan(evidence), (evidence > 1) == verdict[:, None]
    # Nine agreements in ten are assumed beforehand, since alarms may be too few to count.
    rates = [((voted & agrees)[rows].sum(axis=0) + 9) / (voted[rows].sum(axis=0) + 10) for rows in (verdict, ~verdict)]
    return np.mean(rates, axis=0)
