import datetime

import polars as pl


def ledger():
    """120 orders as text: a misspelt city, two amounts out of range, two in words, and then two rows copied."""
    days = [str(datetime.date(2024, 1, 1) + datetime.timedelta(n * 37 % 50)) for n in range(120)]
    table = pl.DataFrame(
        {
            "id": [f"{n:04}" for n in range(120)],
            "day": days,
            "city": pl.Series([["Paris", "Lyon", "Nantes"][n % 3] for n in range(120)]).scatter([3, 50, 90], "paris"),
            "amount": pl.Series([f"{100 + n * 7 % 40}.5" for n in range(120)]).scatter(
                [10, 11, 20, 70], ["ten", "ten", "9000", "-40"]
            ),
        }
    )
    return pl.concat([table, table[[30, 60]]])


# Chosen checks, so that their findings are known.
OPTIONS = {"range": {"amount": (0, 500)}, "steps": ["detect.spelling", "detect.duplicates"], "fill": "none"}
