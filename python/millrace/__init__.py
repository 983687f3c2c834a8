"""Any Python function, over data larger than memory.

    import millrace as mr

    words = mr.read_lines("books/*.txt").flat_map(str.split)
    print(words.count_by_value().top(10, key=lambda pair: pair[1]).collect())

read_lines, read_rows and from_items each give a Dataset, whose methods are all the rest. Jobs run
on a private cluster that uses this machine's cores, unless connect or the variable MR_MASTER names
a standing one.
"""

from millrace._engine import VERSION as __version__

# Every task imports this package, and most need none of these, so each is loaded when it is used.
# The same goes for `typing`, here and in the modules that tasks import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from millrace.cluster import connect
    from millrace.dataset import Dataset, Groups
    from millrace.errors import BadRecord, JobError
    from millrace.job import JobSummary, last_job
    from millrace.sources import from_items, read_lines, read_rows
    from millrace.task.counters import add_to_counter

_MODULES = {
    "BadRecord": "errors",
    "Dataset": "dataset",
    "Groups": "dataset",
    "JobError": "errors",
    "JobSummary": "job",
    "add_to_counter": "task.counters",
    "connect": "cluster",
    "from_items": "sources",
    "last_job": "job",
    "read_lines": "sources",
    "read_rows": "sources",
}

__all__ = [
    "BadRecord",
    "Dataset",
    "Groups",
    "JobError",
    "JobSummary",
    "__version__",
    "add_to_counter",
    "connect",
    "from_items",
    "last_job",
    "read_lines",
    "read_rows",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'millrace' has no attribute {name!r}")
        module = __import__(f"millrace.{_MODULES[name]}", fromlist=[name])
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return __all__
