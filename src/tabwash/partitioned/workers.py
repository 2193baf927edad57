"""Who runs the tasks: this process, a local Dask cluster, or the user's own."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from tabwash.core.errors import InputError, require
from tabwash.core.progress import doing, track

Answer = TypeVar("Answer")
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    client: Any = None
    # Without a client, a Dask frame's partitions go to whichever scheduler Dask is set to use.
    dask_default: bool = False

    def map(self, task: Callable[..., Answer], jobs: Sequence[tuple[Any, ...]], label: str) -> list[Answer]:
        """task(*job) for each job. Only a job's first item may be a Dask object."""
        if self.client is None and not self.dask_default:
            return [task(*job) for job in track(jobs, label)]
        dask = require("dask", "dask")
        # Wrapped, or Dask would search the plain arguments for collections and take them apart.
        tasks = [dask.delayed(_call)(_Job(task, job[1:]), job[0]) for job in jobs]
        if self.client is None:
            with doing(label):
                return list(dask.compute(*tasks))
        distributed, futures = require("distributed", "dask"), self.client.compute(tasks)
        try:
            # In the order of finishing, so that progress is true and the first error ends the job.
            finished, answers = distributed.as_completed(futures, loop=self.client.loop), {}
            for _ in track(futures, label):
                future = next(finished)
                answers[future.key] = future.result()
                # Answers that waited on a worker for the last one would fill its memory.
                future.release()
            return [answers[future.key] for future in futures]
        except distributed.KilledWorker:
            raise InputError(
                f"{label}: workers died again and again on one task, most likely for lack of memory. "
                "Give each worker more, or split the input into smaller parts."
            ) from None
        finally:
            self.client.cancel(futures)


class _Job:
    def __init__(self, task: Callable[..., Any], rest: tuple[Any, ...]) -> None:
        self.task, self.rest = task, rest


def _call(job: _Job, first: Any) -> Any:
    return job.task(first, *job.rest)


@contextmanager
def workers_for(cluster: Any, dask_default: bool = False) -> Iterator[Workers]:
    """`cluster` is None, "local", a scheduler's address, a Dask client, or workers that already run."""
    if not isinstance(cluster, str):
        yield cluster if isinstance(cluster, Workers) else Workers(cluster, dask_default)
        return
    distributed = require("distributed", "dask")
    if cluster == "local":
        with local_cluster() as local, distributed.Client(local, set_as_default=False) as client:
            yield Workers(client)
        return
    if not cluster.startswith(("tcp://", "tls://")):
        raise InputError(f"--cluster takes local or a scheduler's address, such as tcp://host:8786, not {cluster!r}.")
    try:
        client = distributed.Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(f"No Dask scheduler answers at {cluster}. Check the address, and that it runs.") from None
    with client:
        yield Workers(client)


def local_cluster(**options: Any) -> Any:
    """A worker for each core, up to eight. Everything listens on loopback alone, and there is no dashboard."""
    settings = {
        "n_workers": min(8, os.cpu_count() or 1),
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        # Even without a dashboard the scheduler serves health routes, by default on every interface.
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "silence_logs": logging.ERROR,
    }
    return require("distributed", "dask").LocalCluster(**settings | options)
