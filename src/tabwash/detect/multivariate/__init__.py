"""Rows judged by a model of the whole table."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.multivariate.k_means import KMeans as KMeans
    from tabwash.detect.multivariate.small_clusters import SmallClusters as SmallClusters
    from tabwash.detect.multivariate.isolation_forest import IsolationForest as IsolationForest
    from tabwash.detect.multivariate.pca import PCA as PCA
    from tabwash.detect.multivariate.mahalanobis import Mahalanobis as Mahalanobis
    from tabwash.detect.multivariate.autoencoder import Autoencoder as Autoencoder
    from tabwash.detect.multivariate.one_class_svm import OneClassSVM as OneClassSVM
    from tabwash.detect.multivariate.svdd import SVDD as SVDD
    from tabwash.detect.multivariate.ecod import ECOD as ECOD
    from tabwash.detect.multivariate.auto_rows import AutoRows as AutoRows
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
