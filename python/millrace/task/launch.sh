#!/bin/sh
# The executable of every Python job. The side file `pythons` lists the interpreters to try.

# So that sets give their items in one order, and a task that runs again gives the same result.
export PYTHONHASHSEED="${PYTHONHASHSEED:-0}"
# pyarrow's own allocator keeps what is freed, which would count against the task's memory.
export ARROW_DEFAULT_MEMORY_POOL="${ARROW_DEFAULT_MEMORY_POOL:-system}"

tried=
while IFS= read -r python <&9; do
  # start.py sets up the path itself, and only as far as the task needs.
  command -v "$python" >/dev/null && exec "$python" -S -u start.py "$@" 9<&-
  tried="$tried${tried:+ or }$python"
done 9<pythons
echo "the worker on $(uname -n) has no interpreter $tried; install it there, or name another with connect(python=...)" >&2
exit 127
