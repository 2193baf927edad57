"""Flag, align, calibrate, compensate and fuse sensors."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.sensors.flags import Flags as Flags
    from tabwash.sensors.align import Align as Align
    from tabwash.sensors.drift import Drift as Drift
    from tabwash.sensors.calibrate import Calibrate as Calibrate
    from tabwash.sensors.compensate import Compensate as Compensate
    from tabwash.sensors.kalman_fusion import KalmanFusion as KalmanFusion
    from tabwash.sensors.algebraic_fusion import AlgebraicFusion as AlgebraicFusion
    from tabwash.sensors.wavelet_fusion import WaveletFusion as WaveletFusion
    from tabwash.sensors.tasseled_cap import TasseledCap as TasseledCap
    from tabwash.sensors.feature_fusion import FeatureFusion as FeatureFusion
    from tabwash.sensors.decision_fusion import DecisionFusion as DecisionFusion
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
