"""Our detectors against the fastest peer of each: warm, on one thread, fit plus score.

    python -m benchmarks.detector_speed [--full] [--threads] [--cpu] [JOB ...]

Ours are the public estimators, with their input checks and thresholds. `--full` adds unclustered rows, heavy
duplicates, and our time and memory at ten times the size.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.clean_speed import table
from benchmarks.common import peak_memory, print_table, timed
from benchmarks.speed_data import SHAPES, clustered
from tabwash import detect

K = 20


def coniferest(X, threads=1):
    from coniferest.isoforest import IsolationForest

    return -IsolationForest(n_jobs=threads, random_seed=0).fit(X).score_samples(X)


def pykdtree(X):
    from pykdtree.kdtree import KDTree

    with threadpool_limits(1):
        return KDTree(X).query(X, k=K + 1)[0][:, 1:].mean(axis=1)


def faiss(X):
    import faiss

    faiss.omp_set_num_threads(1)
    index, single = faiss.IndexFlatL2(X.shape[1]), X.astype(np.float32)
    index.add(single)
    return np.sqrt(index.search(single, K + 1)[0][:, 1:]).mean(axis=1)


def pyod_cof(X):
    from pyod.models.cof import COF

    return COF(n_neighbors=K).fit(X).decision_scores_


def pyod_sos(X):
    from pyod.models.sos import SOS

    return SOS(perplexity=4.5, metric="sqeuclidean").fit(X).decision_scores_


def sklearn_dbscan(X):
    from sklearn.cluster import DBSCAN

    return DBSCAN(eps=1.5, min_samples=10).fit(X).labels_ == -1


class Job(NamedTuple):
    rows: int
    columns: int
    method: str
    options: dict
    peer: Callable
    target: float

    def ours(self, X, threads=1):
        detector = getattr(detect, self.method)(scale=False, n_jobs=threads, **self.options).fit(X)
        return detector.is_outlier(X) if self.method == "DBSCAN" else detector.outlier_score(X)


JOBS = {
    "forest": Job(500_000, 10, "IsolationForest", {}, coniferest, 5),
    "knn4": Job(100_000, 4, "KNN", {"k": K}, pykdtree, 2.5),
    "knn50": Job(30_000, 50, "KNN", {"k": K}, faiss, 5),
    "cof": Job(5_000, 10, "COF", {"k": K}, pyod_cof, 100),
    "sos": Job(5_000, 10, "SOS", {"perplexity": 4.5}, pyod_sos, 25),
    "dbscan": Job(100_000, 4, "DBSCAN", {"eps": 1.5, "min_samples": 10}, sklearn_dbscan, 15),
}
# Where copies exceed the perplexity, PyOD's search cannot converge and runs 5,000 rounds for each row.
ENDLESS = {("sos", "duplicates")}


def agreement(name, ours, theirs):
    """Forests are random and PyOD's COF is another statistic, so those can only correlate."""
    if name == "dbscan":
        return f"{(ours != theirs).sum()} rows differ"
    if name in ("forest", "cof"):
        both = np.isfinite(theirs)
        return f"r = {np.corrcoef(ours[both], theirs[both])[0, 1]:.2f}"
    return f"within {np.abs(ours - theirs).max():.0e}"


def compare(name, shape, clock):
    job = JOBS[name]
    X = SHAPES[shape](job.rows, job.columns)
    job.peer(X[:300]), job.ours(X)
    with threadpool_limits(1):
        theirs, their_scores = timed(lambda: job.peer(X), 1 if job.target > 5 else 3, clock)
        ours, our_scores = timed(lambda: job.ours(X), 5 if shape == "clustered" else 2, clock)
    target = job.target if shape == "clustered" else 1 if (name, shape) == ("knn50", "unclustered") else ""
    size = f"{job.rows:,} x {job.columns}"
    return (
        name,
        size,
        shape,
        job.peer.__name__,
        theirs,
        ours,
        theirs / ours,
        target,
        agreement(name, our_scores, their_scores),
    )


def on_two_threads(clock):
    """The forest beside its peer, and the two default checks on the main job's table."""
    X, frame = clustered(500_000, 10), table(1_000_000)
    theirs, ours = (timed(lambda job=job: job(X, 2), 5, clock)[0] for job in (coniferest, JOBS["forest"].ours))
    print_table(["forest, two threads", "peer s", "ours s", "ratio"], [("500,000 x 10", theirs, ours, theirs / ours)])
    checks = (detect.AutoCells(n_jobs=2), detect.AutoRows(n_jobs=2))
    seconds = [timed(lambda check=check: check.fit_run(frame), 3, clock)[0] for check in checks]
    print_table(["with findings, two threads", "AutoCells s", "AutoRows s"], [("1,000,000 x 12", *seconds)])


def memory(name, rows):
    """Peak megabytes of a fresh process that makes the rows and runs our detector."""
    imports = "from benchmarks.detector_speed import JOBS, clustered"
    return peak_memory(f"{imports}\njob = JOBS[{name!r}]\njob.ours(clustered({rows}, job.columns))")


def growth(name, clock):
    job = JOBS[name]
    seconds = []
    for rows in (job.rows, 10 * job.rows):
        X = clustered(rows, job.columns)
        with threadpool_limits(1):
            seconds.append(timed(lambda X=X: job.ours(X), 1, clock)[0])
    return name, *seconds, memory(name, job.rows), memory(name, 10 * job.rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=", ".join(JOBS))
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--threads", action="store_true", help="only the forest and the default checks, on two threads")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args()
    names, clock = options.jobs or list(JOBS), time.process_time if options.cpu else time.perf_counter
    warnings.simplefilter("ignore", RuntimeWarning)  # PyOD divides by zero on duplicates
    if options.threads:
        on_two_threads(clock)
        return
    header = ["job", "size", "rows", "peer", "peer s", "ours s", "ratio", "target", "scores"]
    for shape in SHAPES if options.full else ["clustered"]:
        print_table(header, [compare(name, shape, clock) for name in names if (name, shape) not in ENDLESS])
    if options.full:
        print_table(["job", "s", "s at 10x", "MB", "MB at 10x"], [growth(name, clock) for name in names])


if __name__ == "__main__":
    main()
