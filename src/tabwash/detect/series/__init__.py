"""Faults and events of readings in time."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.series.moving_average import MovingAverage as MovingAverage
    from tabwash.detect.series.window_threshold import WindowThreshold as WindowThreshold
    from tabwash.detect.series.forecast import Forecast as Forecast
    from tabwash.detect.series.hampel import Hampel as Hampel
    from tabwash.detect.series.faults.faults import Faults as Faults
    from tabwash.detect.series.stuck import Stuck as Stuck
    from tabwash.detect.series.auto_events import AutoEvents as AutoEvents
    from tabwash.detect.series.by_parameter import ByParameter as ByParameter
    from tabwash.detect.series.timestamps import Timestamps as Timestamps
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
