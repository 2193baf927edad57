"""`tabwash.Features` against skrub's `tabular_pipeline`, under a linear model and under boosting.

Run `python -m benchmarks.skrub_features`. Both get the frame as pandas reads it, cut to 3,000 rows, in the same
folds. Amounts are scored by R squared, and classes by ROC-AUC.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
import skrub
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold

import tabwash
from benchmarks.common import data_dir, print_table

ROWS, FOLDS = 3_000, 3
# By name: the files, the target, and the columns that give it away.
TASKS = {
    "Ames": ("files/ames_train.csv", "SalePrice", []),
    "Telco": ("files/telco_churn.csv", "Churn", []),
    "Beijing": ("files/beijing_pm25.csv", "pm2.5", []),
    "beers": ("dirty/beers/clean.csv", "abv", []),
    "tax": ("dirty/tax10k/clean.csv", "rate", []),
    "loans": ("batches/loans_full_schema/*.csv", "annual_income", ["debt_to_income"]),
    "hotel": ("batches/hotel_rates/*.csv", "avg_price_per_room", []),
    "flights": ("batches/flights/*.csv", "arr_delay", []),
    "arrests": ("batches/arrests/*.csv", "released", []),
    "abalone": ("tables/abalone.csv", "rings", []),
    "california": ("tables/california.csv", "median_house_value", []),
    "concrete": ("tables/concrete.csv", "compressive_strength", []),
    "diamonds": ("tables/diamonds.csv", "price", []),
    "wine": ("tables/wine.csv", "alcohol", []),
}
# Sums of money, which people model by their logarithm.
LOGGED = ("SalePrice", "annual_income", "price")


def load(name):
    pattern, target, leaks = TASKS[name]
    parts = (pd.read_csv(path, na_values="empty") for path in sorted(data_dir().glob(pattern)))
    table = pd.concat(parts, ignore_index=True).dropna(subset=target)
    table = table[table[target] > 0] if target in LOGGED else table
    table = table.sample(min(ROWS, len(table)), random_state=0).reset_index(drop=True)
    y = np.log(table[target]) if target in LOGGED else table[target]
    return table.drop(columns=[target, *leaks]), y if y.nunique() > 2 else (y == y.max()).astype(int)


def models(y):
    if y.nunique() > 2:
        return get_scorer("r2"), [RidgeCV(np.logspace(-2, 3, 11)), HistGradientBoostingRegressor(random_state=0)]
    return get_scorer("roc_auc"), [LogisticRegression(max_iter=2000), HistGradientBoostingClassifier(random_state=0)]


def ours(X, y, fitted, tested):
    score, both = models(y)
    features = tabwash.Features()
    first, second = features.fit_transform(X.iloc[fitted], y[fitted]), features.transform(X.iloc[tested])
    return [score(model.fit(first, y[fitted]), second, y[tested]) for model in both]


def peer(X, y, fitted, tested):
    score, both = models(y)
    np.random.seed(0)
    with warnings.catch_warnings(action="ignore"):
        pipelines = [skrub.tabular_pipeline(model).fit(X.iloc[fitted], y[fitted]) for model in both]
        return [score(pipeline, X.iloc[tested], y[tested]) for pipeline in pipelines]


def scores(side, name, seed=0):
    X, y = load(name)
    return np.mean([side(X, y, *rows) for rows in KFold(FOLDS, shuffle=True, random_state=seed).split(X)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    results = {name: np.column_stack([scores(side, name, seed) for side in (ours, peer)]).ravel() for name in TASKS}
    results["mean"] = np.mean(list(results.values()), axis=0)
    header = ["Table", "linear: tabwash", "skrub", "boosting: tabwash", "skrub"]
    print_table(header, ([name, *(f"{score:.3f}" for score in row)] for name, row in results.items()))


if __name__ == "__main__":
    main()
