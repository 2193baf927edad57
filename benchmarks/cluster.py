"""Two workers with little memory clean a table several times that size: python -m benchmarks.cluster [PARTS]"""

import sys
import tempfile
from pathlib import Path

from distributed import Client

import tabwash
from benchmarks.clean_speed import table
from benchmarks.common import print_table, timed
from tabwash.partitioned.workers import Workers, local_cluster

WORKER_MB = 800
PART_ROWS = 200_000


def peak_megabytes():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def main(parts=130):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "parts")
        folder.mkdir()
        part = table(PART_ROWS * 5)
        for number in range(parts):
            # Shifted a little, or the parts would be duplicates of each other.
            rows = part.slice(number % 5 * PART_ROWS, PART_ROWS) + number // 5 / 1000
            rows.write_parquet(folder / f"{number}.parquet")
        with local_cluster(n_workers=2, memory_limit=f"{WORKER_MB}MiB") as cluster, Client(cluster) as client:
            workers = set(client.nthreads())

            def job():
                result = tabwash.clean(folder, cluster=Workers(client))
                result.save(Path(scratch, "out"))
                return result.summary

            seconds, summary = timed(job)
            peaks, restarts = client.run(peak_megabytes), len(workers - set(client.nthreads()))
    rows, megabytes = summary["output"]["rows"], parts * PART_ROWS * part.width * 8 / 2**20
    header = ["rows", "MB in memory", "worker limit MB", "worker peak MB", "restarts", "client peak MB", "seconds"]
    print_table(header, [[rows, megabytes, WORKER_MB, max(peaks.values()), restarts, peak_megabytes(), seconds]])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
