"""What the imputers' tests share."""

import polars as pl


def blank(frame, mask=None, *names, **masks):
    """With gaps under one mask in the named columns, or under each column's own."""
    masks |= dict.fromkeys(names, mask)
    return frame.with_columns(pl.when(~pl.Series(rows)).then(name).alias(name) for name, rows in masks.items())


def fill(imputer, values, **more):
    return imputer.fit_transform(pl.DataFrame({"x": values, **more}, strict=False))["x"].to_list()
