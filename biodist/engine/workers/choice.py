"""Which workers a run uses."""

import os
from pathlib import Path

from biodist.engine.workers.interface import RunControl, Workers
from biodist.errors import BiodistError, suggest
from biodist.paths import expanded
from biodist.study.batch_systems import BatchSystem

_LOCAL = {
    "threads": "threads",
    "threading": "threads",
    "processes": "processes",
    "multiprocessing": "processes",
}
_JOB_VARIABLES = {"slurm": "SLURM_JOB_ID", "pbs": "PBS_JOBID", "lsf": "LSB_JOBID", "sge": "JOB_ID"}


def chosen(setting: str | BatchSystem | None, is_child: bool = False) -> str | BatchSystem:
    """`threads`, `processes`, an address or a batch system: from the study or else from dask's own settings."""
    import dask

    if isinstance(setting, BatchSystem):
        # A job that Snakemake's own executor has submitted has its cores already.
        return "threads" if is_child and _JOB_VARIABLES[setting.name] in os.environ else setting
    keys = ("scheduler-address", "scheduler-file", "scheduler")
    name = setting or next(filter(None, (dask.config.get(key, None) for key in keys)), "threads")
    if name.lower() in _LOCAL:
        return _LOCAL[name.lower()]
    if name.isalpha() and not expanded(name).exists():
        hint = suggest(name, ["threads", "processes"])
        raise BiodistError(f"'{name}' is no scheduler, address or scheduler file. {hint}")
    name = str(expanded(name)) if "://" not in name else name
    if ":" in name:
        return name
    from biodist.engine.workers.cluster import address_in

    return address_in(expanded(name))


def start(name: str | BatchSystem, cores: int, control: RunControl, shared: Path) -> Workers:
    """Those that `chosen` has named. A batch system's jobs keep their files below `shared`."""
    if isinstance(name, BatchSystem):
        from biodist.engine.workers.batch import BatchCluster

        return BatchCluster(name, control, shared)
    if name not in _LOCAL:
        from biodist.engine.workers.cluster import Cluster

        return Cluster(name, control)
    from biodist.engine.workers.pools import Processes, Threads

    return Threads(cores) if name == "threads" else Processes(cores)
