"""A job gives the same bytes from and to S3 as it does with files."""

import gzip
import io
import lzma
import random
import subprocess
import sys
import tarfile
import zipfile

import pytest
from harness import PROJECT, PYTHON_PACKAGES, generate, is_sanitized, program, reference
from harness.hosts import HUB, Host
from harness.s3_proxy import Proxy
from released.tasks import ATTEMPTS, LAYOUT, OLD_JOB, SORTED, write_input
from web.site import Site

from s3.jobs import on_both_servers

SPLITS = ("--split-size", "200K", "--reducers", 3)


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def sales(seed, rows):
    """A table whose cells have line breaks, so that maps look beyond their pieces."""
    rng = random.Random(seed)
    notes = ["", "plain", '"two\nlines"', '"a, ""b"""']
    lines = (f"{rng.randrange(3000)},{n},{rng.choice(notes)}" for n in range(rows))
    return generate.text_of(["store,amount,note", *lines])


@pytest.fixture
def apart(make_spread_cluster, bucket):
    """A cluster whose three workers see none of the master's files, or each other's."""
    hub = Host("hub", HUB)
    with Proxy(bucket.server, hub.listen()) as proxy:
        flags = ["--scratch-dir", bucket / "scratch"]
        yield make_spread_cluster(
            workers=3, hub=hub, shares_root=False, env=proxy.env, master_flags=flags
        )


@on_both_servers
def test_workers_that_share_no_folder_give_the_local_bytes(apart, bucket, mrctl):
    inputs = {
        "weather": generate.weather(1, 40_000),
        "flow": generate.flow(2, 40_000),
        "sales": sales(3, 60_000),
        "stores": generate.text_of(["store,town", *(f"{n},{'t' * 900}{n}" for n in range(2900))]),
        "links": generate.links(4, 500, 2000),
    }
    bucket.put_all(inputs)
    for name, text in inputs.items():
        mrctl.write(name, text)
    assert (
        "cannot see it"
        in apart.mrctl.submit(
            "wordcount",
            apart.mrctl.write("in", "a"),
            "--max-attempts",
            1,
            output=bucket / "x",
            status=1,
        ).stderr
    )

    for job, *words in [
        ["weather", "weather"],
        ["flowsort", "flow"],
        ["join", "sales", "stores", "--on", "store", "--compress", "zstd"],
        [program("components"), "links", "-D", "millrace.save.ms=0"],
    ]:
        mrctl("run", job, *words, *SPLITS, "--output", "out", "--overwrite")
        urls = [bucket / word if word in inputs else word for word in words]
        apart.mrctl("submit", job, *urls, *SPLITS, "--output", bucket / "out", "--overwrite")
        assert bucket.files("out") == files_of(mrctl.folder / "out"), job

    stream = ["stream", "-mapper", "cut -f1,4", "-reducer", "uniq -c", "-numReduceTasks", 2]
    mrctl(*stream, "-input", "flow", "-output", "streamed")
    root = f"s3a://{bucket.name}"
    apart.mrctl(*stream, "-input", f"{root}/fl?w", "-output", f"{root}/streamed/")
    assert bucket.files("streamed") == files_of(mrctl.folder / "streamed")

    if not is_sanitized():
        script = [sys.executable, PROJECT / "python/examples/weather.py"]
        path = {"PYTHONPATH": str(PYTHON_PACKAGES)}
        subprocess.run(
            [*script, "weather", "py"], cwd=mrctl.folder, env=mrctl.env | path, check=True
        )
        on_hub = [*apart.hub.prefix, *script, bucket / "weather", bucket / "py"]
        subprocess.run(on_hub, env=apart.mrctl.env | path, check=True)
        assert bucket.files("py") == files_of(mrctl.folder / "py")
    bucket.assert_nothing_left()


@on_both_servers
def test_pipes_and_the_page_go_through_a_scratch_folder_in_s3(make_cluster, bucket):
    cluster = make_cluster(env=bucket.env, master_flags=["--scratch-dir", bucket / "scratch/"])
    text = generate.text_of(f"{n:07}{'.' * 200}" for n in range(100_000))  # More than one part.
    with cluster.mrctl.write("in", text).open() as piped:
        assert cluster.mrctl("submit", "sort", "-", stdin=piped).stdout == text
    assert (bucket.listing(), bucket.uploads()) == ([], [])

    job = cluster.mrctl(
        "submit", "wordcount", bucket.put("in", "b a b"), "--output", bucket / "out"
    )
    (part,) = Site(cluster.mrctl).api(f"jobs/{job.job_id}/parts")["parts"]
    assert (part["name"], sorted(part["rows"])) == ("part-r-00000", ["a\t1", "b\t2"])
    assert cluster.mrctl.json("status", job.job_id)["inputs"] == [bucket / "in"]


def test_packed_objects_mix_with_local_files(client, bucket):
    texts = [generate.flow(seed, 30_000) for seed in range(6)]
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("member", texts[0])
    with tarfile.open(fileobj=tarred, mode="w:gz") as archive:
        archive.add(client.write("member", texts[1]), "member")
    bucket.put_all(
        {
            "in/a.zip": zipped.getvalue(),
            "in/b.tgz": tarred.getvalue(),
            "in/c-with-no-suffix": gzip.compress(texts[2].encode()),
            "in/d.xz": lzma.compress(texts[3].encode(), preset=0),
            "in/e": texts[4].encode("utf-16"),
            "in/empty": "",
        }
    )
    job = client.run("flowsort", bucket / "in", client.write("local", texts[5]), *SPLITS)
    assert job.lines == reference.flowsort("".join(texts))


def test_archives_that_are_unpacked_beside_the_map(client, bucket):
    texts = [generate.flow(seed, 70_000) for seed in range(2)]
    assert min(map(len, texts)) > 1_300_000
    for n, text in enumerate(texts):
        bucket.put(f"in/{n}.gz", gzip.compress(text.encode(), 1))
    assert client.run("flowsort", bucket / "in").lines == reference.flowsort("".join(texts))


def test_a_bad_record_is_named_by_its_url_and_line(client, bucket):
    url = bucket.put("flow", generate.flow(1, 90_000) + "nonsense\n")
    assert f"{url}, line 90001" in client.run("flowsum", url, *SPLITS, status=1).stderr


def test_many_named_files_and_a_part_of_several_pieces_are_written(client, bucket):
    text = generate.weather(1, 30_000, years=range(1700, 2000))
    client("run", "weather", bucket.put("in", text), "--output", bucket / "years")
    assert bucket.parts("years") == reference.weather(text)

    text = generate.text_of(f"{n:06}{'.' * 4000}" for n in range(9000))
    client("run", "sort", client.write("in", text), "--reducers", 1, "--output", bucket / "big")
    assert bucket.parts("big") == {"part-r-00000": text}
    bucket.assert_nothing_left()


def test_streaming_ships_files_from_s3_and_names_its_input(client, bucket):
    bucket.put_all({"in": "a\n", "map": "cat; echo $mapreduce_map_input_file"})
    root = f"s3a://{bucket.name}"
    words = ["-input", f"{root}/in", "-mapper", "sh m.sh", "-numReduceTasks", 0, "-output", "out"]
    assert "no object" in client("stream", "-files", f"{root}/lost#m.sh", *words, status=1).stderr
    client("stream", "-files", f"{root}/map#m.sh", *words)
    assert (client.folder / "out/part-00000").read_text() == f"a\t\n{root}/in\t\n"


def test_a_task_that_reads_s3_can_be_replayed(client, bucket):
    url = bucket.put("in", "a b\nc\n")
    replayed = client("replay", "map-0", "wordcount", url, "--debugger", "env")
    assert "map_input_records 2" in replayed.stderr


def test_a_released_executable_writes_to_s3_but_must_be_rebuilt_to_read(client, bucket, tmp_path):
    flags = ["--file", ATTEMPTS, *LAYOUT, "--output", bucket / "out"]
    assert "build it again" in client("run", OLD_JOB, bucket / "in", *flags, status=2).stderr
    client("run", OLD_JOB, write_input(tmp_path), *flags)
    assert "".join(bucket.parts("out").values()) == SORTED
