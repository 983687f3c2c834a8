"""Millrace on real NFS and SMB. Only the guest of try-file-systems can run these.

Each share is mounted three times with separate caches, as three hosts would mount it: for the
master and mrctl, for the worker, and for `other`, where the tests act behind their backs.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import PROJECT, Cluster, Mrctl, Server, program, read_parts, wait_until

# The long times keep a cache from expiring by luck, in a guest as slow as this one.
NFS = "nosharecache,actimeo=600"
MOUNTS = {
    "nfs3": f"-t nfs {{address}}:/srv/nfs -o vers=3,{NFS}",
    "nfs4": f"-t nfs {{address}}:/ -o vers=4.2,{NFS}",
    "smb": "-t cifs //127.0.0.1/smb -o nosharesock,user=root,password=secret",
}
HOSTS = {"here": "127.0.0.1", "other": "127.0.0.2", "worker": "127.0.0.3"}


def mount(kind, top, host):
    """Mounts are one client to NFS 4, unless both the server's address and the host name differ."""
    options = MOUNTS[kind].format(address=HOSTS[host])
    # docs/deploying.md asks for these options everywhere. Only the hosts that need them get them.
    if kind == "smb" and host == "other":
        options += ",closetimeo=0"
    if kind != "smb" and host == "worker":
        options += ",lookupcache=positive"
    script = f"hostname {host} && mount --mkdir {options} {top / host}"
    subprocess.run(["unshare", "--uts", "sh", "-c", script], check=True)


@dataclass
class Share:
    kind: str
    cluster: Cluster
    top: Path


@pytest.fixture(scope="module", params=MOUNTS)
def share(request, tmp_path_factory):
    kind, top = request.param, Path("/mnt", request.param)
    for host in HOSTS:
        mount(kind, top, host)
    root = tmp_path_factory.mktemp("cluster")
    with Cluster(root, workers=0) as cluster:
        own_mount = f'mount --bind {top}/worker {top}/here && exec "$@"'
        command = ["unshare", "--mount", "sh", "-c", own_mount, "sh", program("mr-worker")]
        flags = ["--master", cluster.address, "--work-dir", root / "worker", "--memory", "512M"]
        cluster.workers.append(Server([*command, *flags], root / "worker", cluster.env))
        cluster.wait_for_workers(1)
        yield Share(kind, cluster, top)


@pytest.fixture
def other(share):
    """A new folder that holds the file `in`, as another host sees it."""
    folder = Path(tempfile.mkdtemp(dir=share.top / "other"))
    (folder / "in").write_text("b\na\n")
    return folder


@pytest.fixture
def here(share, other):
    """mrctl in that folder, on the master's host."""
    with share.cluster.client(share.top / "here" / other.name) as client:
        yield client


@pytest.fixture
def served(share, other):
    """That folder on the server's own disk, where no cache hides anything."""
    return Path("/srv", share.kind[:3], other.name)


def names(folder):
    return sorted(os.listdir(folder))


def text(output):
    return "".join(read_parts(output).values())


def only_on_nfs(share):
    if share.kind == "smb":
        pytest.skip("an SMB client trusts a name for a second, whatever it is asked")


def sort(client, command, *flags, output="out", **options):
    return client(command, "sort", "--input", "in", "--output", output, *flags, **options)


@pytest.mark.parametrize("command", ["run", "submit"])
def test_a_job_writes_and_overwrites_and_leaves_nothing(here, other, served, command):
    sort(here, command)
    assert text(served / "out") == "a\nb\n"
    (other / "in").write_text("d\nc\n")
    sort(here, command, "--overwrite", "--reducers", 2)
    assert text(served / "out") == "c\nd\n"
    assert names(served) == ["in", "out"]


@pytest.mark.parametrize("owner", ["private", "standing"])
def test_a_running_job_keeps_others_out_from_any_host(share, here, other, served, owner, tmp_path):
    mapper = f"sh -c 'touch {tmp_path}/began; until [ -e {tmp_path}/go ]; do sleep 1; done; cat'"
    with Mrctl(here.folder) as alone, Mrctl(other) as far:
        first = (alone if owner == "private" else here).start(
            "stream", "-input", "in", "-output", "out", "-mapper", mapper, "-numReduceTasks", 0
        )
        wait_until(lambda: names(tmp_path) or first.process.poll() is not None, "the map")
        # The last shows that no refusal has cost the first job its lock.
        for client, command in ((here, "submit"), (alone, "run"), (far, "run")):
            for output in ("out/inner", "out"):
                assert "claimed by job 2" in sort(client, command, output=output, status=2).stderr
        (tmp_path / "go").touch()
        first.finish()
    assert text(served / "out").split() == ["b", "a"]
    assert names(served) == ["in", "out"]


def test_a_cancelled_job_with_a_file_open_frees_its_output(here, served, tmp_path):
    mapper = f"sh -c 'seq 300000; touch {tmp_path}/began; sleep 600'"
    with Mrctl(here.folder) as alone:
        first = alone.start(
            "stream", "-input", "in", "-output", "out", "-mapper", mapper, "-numReduceTasks", 0
        )
        wait_until(lambda: names(tmp_path) or first.process.poll() is not None, "the map")
        with next(here.folder.glob(".out.millrace/attempts-*/*/part*")).open():
            first.process.terminate()
            first.finish(status=None)
            sort(here, "submit")
    assert text(served / "out") == "a\nb\n"
    wait_until(lambda: names(served) == ["in", "out"], "the leftover to go")


def test_a_killed_private_masters_claim_is_taken_over_from_another_host(here, other, served):
    crash = {"MR_CRASH_AT": f"commit-before-rename:{here.root}/crashed"}
    sort(here, "run", env=crash, status=None)
    assert names(served) == [".out.millrace", "in"]
    with Mrctl(other) as far:
        sort(far, "run")
    assert names(served) == ["in", "out"]


@pytest.mark.parametrize("command", ["run", "submit"])
def test_an_old_part_that_is_open_blocks_nothing_and_then_goes(share, here, served, command):
    sort(here, command)
    with ExitStack() as reading:
        part = reading.enter_context((here.folder / "out/part-r-00000").open())
        if share.kind == "smb":
            # Samba will not rename a folder in which the same client has a file open.
            assert "cannot rename" in sort(here, command, "--overwrite", status=1).stderr
            assert text(served / "out") == "a\nb\n"
            reading.close()
        else:
            assert "blocks no job" in sort(here, command, "--overwrite").stderr
            assert len(list(served.rglob(".nfs*"))) == 1
            sort(here, command, "--overwrite")
            assert part.read() == "a\nb\n"
    if command == "run" or share.kind == "smb":
        sort(here, command, "--overwrite")
    wait_until(lambda: names(served) == ["in", "out"], "the leftover to go")


def test_an_input_that_another_host_has_just_appended_to_is_read_whole(here, other, served):
    assert (here.folder / "in").read_text() == "b\na\n"
    with (other / "in").open("a") as file:
        file.write("c\n")
    sort(here, "submit")
    assert text(served / "out") == "a\nb\nc\n"


@pytest.mark.parametrize("typed", ["new/in", "new", "ne?/*"])
def test_an_input_that_another_host_has_just_made_is_found(share, here, other, served, typed):
    only_on_nfs(share)
    assert names(here.folder) == ["in"] and not (here.folder / "new").exists()
    (other / "new").mkdir()
    (other / "new/in").write_text("new\n")
    here.submit("sort", typed, output="out")
    assert text(served / "out") == "new\n"


@pytest.mark.parametrize("host", ["here", "worker"])
def test_an_input_that_another_host_has_just_rotated_is_the_new_file(
    share, here, other, served, host
):
    only_on_nfs(share)
    assert (share.top / host / other.name / "in").exists()
    (other / "in").rename(other / "in.1")
    (other / "in").write_text("new\n")
    sort(here, "submit")
    assert text(served / "out") == "new\n"


@pytest.mark.parametrize("how", ["removed", "renamed"])
def test_an_output_that_another_host_has_just_taken_away_is_free(here, other, served, how):
    sort(here, "submit")
    assert (here.folder / "out/_SUCCESS").exists()
    if how == "removed":
        shutil.rmtree(other / "out")
    else:
        (other / "out").rename(other / "kept")
    sort(here, "submit")
    assert text(served / "out") == "a\nb\n"


def test_the_entry_point_works_under_root_squash():
    export, data = Path("/srv/squashed"), "/mnt/squashed"
    export.mkdir(mode=0o700)
    os.chown(export, 4321, 4321)
    subprocess.run(["exportfs", "-o", "rw,fsid=1,root_squash", f"127.0.0.1:{export}"], check=True)
    subprocess.run(["mount", "--mkdir", "-o", "vers=3", f"127.0.0.1:{export}", data], check=True)
    with pytest.raises(PermissionError):
        os.listdir(data)

    # These are what the image and compose.yaml provide.
    Path("/run/checkout").touch()
    Path("/var/lib/millrace").mkdir()
    shutil.copytree(PROJECT / "samples", "/usr/share/millrace/samples")
    token = subprocess.check_output(
        [PROJECT / "deploy/image/as-owner", "printenv", "MR_TOKEN"],
        env=os.environ | {"MR_DATA": data},
    )
    assert token == (export / ".millrace/token").read_bytes()
