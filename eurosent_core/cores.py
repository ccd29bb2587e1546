import os


def usable_cores() -> int:
    """`os.process_cpu_count`, which needs Python 3.13."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
