"""Enrols every catalogue entry. A method that needs arguments, or is slow by default, has a line in ARGUMENTS."""

import pytest

from tabwash.core import catalogue

# Columns are named x0, x1, ... in every sample, as they are for a NumPy array.
ARGUMENTS = {
    "impute.gan": lambda: {"window": 4, "units": 2, "latent": 2, "steps": 1, "batch_size": 2},
    "impute.miss_forest": lambda: {"trees": 2, "rounds": 2},
    "impute.predict": lambda: {"model": "tree"},
    "impute.rnn": lambda: {"window": 4, "units": 2, "steps": 1, "batch_size": 2},
    "detect.range": lambda: {"limits": [-1.0, 2.5]},
    "detect.autoencoder": lambda: {"epochs": 3},
    "detect.k_means": lambda: {"max_k": 3},
    "detect.small_clusters": lambda: {"k": 3},
    "scale.log": lambda: {"offset": 1000},
    "encode.word2vec": lambda: {"epochs": 2},
    "select.rfe": lambda: {"k": 2},
    "select.sequential": lambda: {"k": 1, "folds": 2},
    "select.importance": lambda: {"model": "linear"},
    "rows.drop_where": lambda: {"value": 0},
    "rows.resample": lambda: {"rule": 2},
    "sensors.drift": lambda: {"log": [[3, 4]]},
    "sensors.compensate": lambda: {"factors": [0]},
    "sensors.tasseled_cap": lambda: {"sensor": "mss", "bands": [0, 0, 0, 0]},
}

# scikit-learn's checks that a method fails on purpose, each with its reason.
EXPECTED_FAILURES = {
    "sensors.flags": dict.fromkeys(
        [
            *("check_pipeline_consistency", "check_estimators_pickle", "check_fit_idempotent"),
            *("check_transformer_data_not_an_array", "check_transformer_general", "check_transformer_preserve_dtypes"),
            *("check_methods_sample_order_invariance", "check_methods_subset_invariance"),
        ],
        "the flags are words, which the check subtracts",
    ),
    "detect.fisher": {"check_supervised_y_2d": "a one-column y is taken without a warning"},
    "detect.reviewed": {
        "check_supervised_y_2d": "a one-column y is taken without a warning",
        "check_classifiers_classes": "the label -1 means unknown",
        "check_classifiers_one_label": "a few confirmed outliers do not make every row one",
        "check_supervised_y_no_nan": "a gap in y is a row without a verdict",
    },
    "detect.stuck": dict.fromkeys(
        ["check_outliers_fit_predict", "check_outliers_train"], "random points hold no frozen run to flag"
    ),
    "detect.faults": dict.fromkeys(
        ["check_outliers_fit_predict", "check_outliers_train"], "random points hold no stretch or jump to flag"
    ),
}


@pytest.fixture(params=catalogue.METHODS)
def name(request):
    return request.param


@pytest.fixture
def method(name):
    """Makes the method, unfitted."""
    return lambda **more: catalogue.method_class(name)(**{**ARGUMENTS.get(name, dict)(), **more})


@pytest.fixture
def expected_failures(name):
    return dict(EXPECTED_FAILURES.get(name, {}))
