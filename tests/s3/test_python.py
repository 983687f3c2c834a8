"""The Python package, with its data in S3."""

import io
import subprocess
import sys
import textwrap

import pytest
from harness import PYTHON_PACKAGES, is_sanitized

from s3.jobs import on_both_servers

pytestmark = pytest.mark.skipif(is_sanitized(), reason="such a build has no extension module")


def run_script(mrctl, bucket, text, status=0):
    """In the script, B is the bucket's URL."""
    start = f"import os, pathlib, millrace as mr\nB = 's3://{bucket.name}'\n"
    script = mrctl.write("script.py", start + textwrap.dedent(text))
    env = mrctl.env | {"PYTHONPATH": str(PYTHON_PACKAGES)}
    done = subprocess.run(
        [sys.executable, script], cwd=mrctl.folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done.stdout if status == 0 else done.stderr


def put_parquet(bucket, key, rows):
    import pyarrow as pa
    import pyarrow.parquet as pq

    stored = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), stored, row_group_size=5000)
    bucket.put(key, stored.getvalue())


@on_both_servers
def test_parquet_is_read_and_written(client, bucket):
    import pyarrow.parquet as pq

    rows = [{"n": n, "text": f"row {n * 7919 % 100_003}"} for n in range(60_000)]
    put_parquet(bucket, "a=b/year=2020/data", rows[:40_000])
    put_parquet(bucket, "a=b/year=2021/data", rows[40_000:])
    run_script(
        client,
        bucket,
        """
        mr.connect(split_size="100KiB")
        rows = mr.read_rows(f"{B}/a=b", recursive=True)
        os.chdir("/")
        rows.sort("n").write(f"{B}/out", format="parquet")
        """,
    )
    files = bucket.files("out")
    assert files.pop("_SUCCESS") == b""
    written = [
        row for data in files.values() for row in pq.read_table(io.BytesIO(data)).to_pylist()
    ]
    assert written == [row | {"year": "2020" if row["n"] < 40_000 else "2021"} for row in rows]


def test_a_parquet_object_that_is_replaced_fails_the_job_by_name(client, bucket, proxy):
    put_parquet(bucket, "in", [{"n": n} for n in range(100_000)])

    def replace_for_the_maps(call):
        if call.kind == "get" and 200_000 < int(call.headers["range"].split("-")[1]) < 400_000:
            bucket.put("in", "other")

    proxy.rule = replace_for_the_maps
    script = 'mr.connect(max_attempts=1, split_size="100KiB"); mr.read_rows(f"{B}/in").count()'
    assert f"{bucket / 'in'} was replaced" in run_script(client, bucket, script, status=1)


def test_keys_that_a_script_sets_reach_the_servers_and_no_function(mrctl, bucket):
    bucket.put("in", "b\na\n")
    mrctl.write("local", "c\n")
    printed = run_script(
        mrctl,
        bucket,
        f"""
        kept = mr.read_lines("local").cache()
        os.environ.update({bucket.env!r})
        print(sorted(mr.read_lines([f"{{B}}/in", "local"]).union(kept).collect()))
        print(kept.map(lambda _: os.environ.get("AWS_SECRET_ACCESS_KEY")).collect())
        """,
    )
    assert printed == "['a', 'b', 'c', 'c']\n[None]\n"
    as_path = 'mr.from_items([1]).write(pathlib.Path(f"{B}/out"))'
    assert "as a str" in run_script(mrctl, bucket, as_path, status=1)


def test_items_and_results_pass_through_a_scratch_folder_in_s3(make_cluster, bucket):
    cluster = make_cluster(env=bucket.env, master_flags=["--scratch-dir", bucket / "scratch"])
    script = "kept = mr.from_items(range(5)).cache(); print(kept.map(lambda n: -n).collect())"
    assert run_script(cluster.mrctl, bucket, script) == "[0, -1, -2, -3, -4]\n"
