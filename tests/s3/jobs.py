"""What the tests of S3 share."""

import pytest
from faults.trouble import Trouble
from harness.s3_servers import Garage, MinIO, SeaweedFS

on_both_servers = pytest.mark.parametrize("kind", [MinIO, SeaweedFS])
on_every_server = pytest.mark.parametrize("kind", [MinIO, SeaweedFS, Garage])

OLD_OUTPUT = {"_SUCCESS": b"", "part-old": b"old\n", "part-r-00000": b"older\n"}


def put_old_output(bucket):
    bucket.put_all({f"out/{name}": content for name, content in OLD_OUTPUT.items()})


def visible_files(bucket):
    return {name: data for name, data in bucket.files("out").items() if not name.startswith(".")}


class S3Trouble(Trouble):
    """From the bucket's in/ to its out/. Its parts are uploaded, unless it `is_small`."""

    def __init__(self, mrctl, bucket, is_small=False, **options):
        self.bucket = bucket
        self._padding = "" if is_small else "." * 2000
        super().__init__(mrctl, **options)
        self.input, self.output = bucket / "in", bucket / "out"

    def write_input(self, number, lines):
        lines = [line + self._padding for line in lines]
        self.lines.update(lines)
        self.bucket.put(f"in/{number:05}", "\n".join(lines) + "\n")

    def assert_exact_output(self):
        files = visible_files(self.bucket)
        assert files.pop("_SUCCESS") == b""
        written = b"".join(files.values()).decode().splitlines()
        assert sorted(written) == sorted(f"{line}\t{n}" for line, n in self.lines.items())

    def fail(self, status=1):
        said = self.client.finish(status).stderr
        assert self.bucket.files("out") in ({}, OLD_OUTPUT)
        self._assert_no_claim()
        return said

    def _assert_no_claim(self):
        self.bucket.assert_nothing_left()
