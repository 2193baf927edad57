"""What the two gap benchmarks share: choosing imputers, hiding cells, and checking the reported error."""

import argparse
import ast

import polars as pl

from tabwash import impute
from tabwash.core.errors import require
from tabwash.impute.backtest import contenders


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("imputers", nargs="*", help='such as AutoImputer or "KNN(k=10)"')
    parser.add_argument("--all", action="store_true", help="one table of every imputer's error and time")
    parser.add_argument("--data", nargs="*", help="only these files, without .csv")
    parser.add_argument("--no-peer", action="store_true", help="leave out the slow peer")
    parser.add_argument("--each", action="store_true", help="also print each file's figures")
    parser.add_argument("--seed", type=int, default=0, help="which cells are hidden")
    return parser.parse_args()


def files(folder, chosen):
    return [path for path in sorted(folder.glob("*.csv")) if not chosen or path.stem in chosen]


def imputers(args, time=None):
    """Fresh imputers by label. A name is a class of tabwash.impute, with or without arguments."""
    if args.all:
        found = contenders(series=time is not None)
        if time is not None:
            require("torch", "deep")
    else:
        found = {name: _build(name) for name in args.imputers or ["AutoImputer"]}
    for model in found.values():
        model.set_params(time=time, n_jobs=1)
    return found


def _build(name):
    call = ast.parse(name if "(" in name else name + "()", mode="eval").body
    keywords = {word.arg: ast.literal_eval(word.value) for word in call.keywords}
    return getattr(impute, call.func.id)(*map(ast.literal_eval, call.args), **keywords)


def blank(frame, hidden):
    """The frame with gaps where `hidden`, a mask for each column name, says."""
    return frame.with_columns(pl.when(~pl.Series(mask)).then(pl.col(name)).alias(name) for name, mask in hidden.items())


def misreported(model, truth, filled, hidden):
    """For each number column, how far the error that the imputer reports is from the true one, as a share."""
    reported = model.errors() if hasattr(model, "errors") else None
    if reported is None:
        return []
    shares = []
    for name, error in reported.select("column", "error").drop_nulls().iter_rows():
        if truth[name].dtype.is_numeric() and filled[name].filter(hidden[name]).count():
            true = (filled[name] - truth[name]).filter(hidden[name]).abs().mean()
            shares.append(abs(error - true) / max(true, 1e-9 * truth[name].std()))
    return shares
