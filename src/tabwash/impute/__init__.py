"""Declare, mark and fill gaps."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.impute.markers import Markers as Markers
    from tabwash.impute.indicator import Indicator as Indicator
    from tabwash.impute.constant import Constant as Constant
    from tabwash.impute.statistic import Statistic as Statistic
    from tabwash.impute.carry import Carry as Carry
    from tabwash.impute.interpolate import Interpolate as Interpolate
    from tabwash.impute.knn import KNN as KNN
    from tabwash.impute.hot_deck import HotDeck as HotDeck
    from tabwash.impute.iterative import Iterative as Iterative
    from tabwash.impute.miss_forest import MissForest as MissForest
    from tabwash.impute.predict import Predict as Predict
    from tabwash.impute.neural.rnn import RNN as RNN
    from tabwash.impute.neural.gan import GAN as GAN
    from tabwash.impute.auto.auto_imputer import AutoImputer as AutoImputer
    from tabwash.impute.by_parameter import ByParameter as ByParameter
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
