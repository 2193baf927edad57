"""Write three simulated weeks at a river site, as they come from the field: sonde.csv, station.dat and visits.csv.

The sonde reads every 15 minutes, two minutes off the hour. Its file is two downloads that overlap by a day. Its
conductivity cell fouls until each visit, when it is out of the water; it skips a few readings, writes -9999 once, and
gives one impossible pH. The weather station is a Campbell logger that reads every 5 minutes, in a north wind.
"""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

START, DAYS = datetime(2025, 6, 2), 21
# The first reading of each visit, which takes four.
VISITS = (712, 1480)


def truth(seed=0):
    """What sound instruments would have read: the sonde's table and the station's."""
    rng = np.random.default_rng(seed)

    def signal(days, level, swing, noise):
        weather = np.interp(days, np.arange(DAYS + 1), rng.normal(0, abs(swing) / 3, DAYS + 1))
        return level + swing * np.sin(2 * np.pi * (days - 0.4)) + weather + rng.normal(0, noise, len(days))

    def clock(days, minutes_late=0):
        return [START + timedelta(minutes=round(day * 1440) + minutes_late) for day in days]

    days = np.arange(DAYS * 96) / 96
    sonde = {
        "Time": clock(days, 2),
        "Temp (°C)": signal(days, 14, 2.5, 0.02).round(2),
        "Cond (µS/cm)": signal(days, 410, -9, 0.3).round(1),
        "pH": signal(days, 8.1, 0.2, 0.005).round(2),
    }
    days = np.arange(DAYS * 288) / 288
    showers = np.convolve(rng.random(len(days)) < 0.002, np.ones(14), "same")
    station = {
        "TIMESTAMP": clock(days),
        "AirTC": signal(days, 17, 6, 0.08).round(2),
        "WindDir": signal(days, 0, 25, 6).round() % 360,
        "Rain_mm_Tot": (0.2 * rng.poisson(1.5 * showers)).round(1),
    }
    return pl.DataFrame(sonde), pl.DataFrame(station)


def write(folder=".", seed=0):
    folder, (sonde, station) = Path(folder), truth(seed)
    rows = np.arange(sonde.height)
    temp, cond, ph = (sonde[name].to_numpy().copy() for name in sonde.columns[1:])
    cond += np.interp(rows, [0, VISITS[0], VISITS[0] + 3, VISITS[1], VISITS[1] + 3], [0, -24, 0, -31, 0])
    for first in VISITS:
        temp[first : first + 4], cond[first : first + 4], ph[first : first + 4] = 24.5, 0.4, 6.2
    temp[300], ph[1000] = -9999, 15.3
    read = sonde.with_columns(map(pl.Series, sonde.columns[1:], (temp, cond.round(1), ph)))
    read = read.filter(~np.isin(rows, [500, 501, *range(1700, 1740)]))
    pl.concat([read[:1200], read[1104:]]).write_csv(folder / "sonde.csv", datetime_format="%d/%m/%Y %H:%M")

    header = '"TOA5","river","CR1000"\n"TIMESTAMP","AirTC","WindDir","Rain_mm_Tot"\n"TS","Deg C","degrees","mm"\n'
    body = station.write_csv(include_header=False, datetime_format="%Y-%m-%d %H:%M:%S")
    (folder / "station.dat").write_text(f'{header}"","Avg","Smp","Tot"\n{body}', encoding="utf-8")

    times = [(sonde["Time"][first], sonde["Time"][first + 3]) for first in VISITS]
    lines = [
        f'{start:%Y-%m-%d %H:%M},{end:%Y-%m-%d %H:%M},"Temp (°C);Cond (µS/cm);pH",cleaned\n' for start, end in times
    ]
    (folder / "visits.csv").write_text("start,end,sensor,work\n" + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    write(*sys.argv[1:2])
