"""Real S3 servers on loopback, and buckets on them that boto3 fills and reads."""

import os
import secrets
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.handlers import add_expect_header

from harness.cluster import Server
from harness.places import PROJECT
from harness.processes import free_ports, private_environment, wait_until

PROGRAMS = PROJECT / "build/s3-servers/bin"  # From scripts/test-servers.


class S3Server:
    """Ready once made. `env` has what Millrace needs to reach it."""

    region = "us-east-1"
    scheme = "http"

    def __init__(self, root: Path) -> None:
        self.root = root
        self.key_id, self.secret = f"GK{secrets.token_hex(12)}", secrets.token_hex(32)
        self.port, *self._other_ports = free_ports(8)
        self.url = f"{self.scheme}://127.0.0.1:{self.port}"
        self.env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": self.region,
            "AWS_ACCESS_KEY_ID": self.key_id,
            "AWS_SECRET_ACCESS_KEY": self.secret,
        }
        (root / "data").mkdir(parents=True)
        self._own_env = private_environment(root) | self.env
        self.server = Server(self._command(), root / "data", self._own_env)
        try:
            self.client = self.connect("s3")
            wait_until(self.is_ready, f"{type(self).__name__} to start")
        except BaseException:
            self.server.kill()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.server.kill()

    def connect(self, service: str) -> Any:
        session = boto3.session.Session(self.key_id, self.secret, region_name=self.region)
        config = Config(retries={"max_attempts": 2}, proxies={}, s3={"addressing_style": "path"})
        verify = self.env.get("AWS_CA_BUNDLE")
        client = session.client(service, endpoint_url=self.url, verify=verify, config=config)
        # With that header, an empty object leaves botocore's connection stuck.
        client.meta.events.unregister("before-call.s3", add_expect_header)
        return client

    def bucket(self) -> "Bucket":
        name = f"b-{secrets.token_hex(6)}"
        self.client.create_bucket(Bucket=name)
        return Bucket(self, name)

    def _command(self) -> list[object]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        assert self.server.alive, self.server.log
        with suppress(BotoCoreError, ClientError):
            self.bucket().put("ready", "yes")
            return True
        return False


class MinIO(S3Server):
    """It checks the region, as AWS does."""

    def _command(self) -> list[object]:
        self._own_env |= {
            "MINIO_ROOT_USER": self.key_id,
            "MINIO_ROOT_PASSWORD": self.secret,
            "MINIO_SITE_REGION": self.region,
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
        }
        places = [self.root / "data", "--certs-dir", self.root]
        return [PROGRAMS / "minio", "server", *places, "--address", f"127.0.0.1:{self.port}"]


class MinIOWithTls(MinIO):
    scheme = "https"

    def _command(self) -> list[object]:
        self.env["AWS_CA_BUNDLE"] = str(self.root / "public.crt")
        request = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=s3"
        )
        files = "-addext subjectAltName=IP:127.0.0.1 -out public.crt -keyout private.key"
        subprocess.run(f"{request} {files}".split(), cwd=self.root, check=True, capture_output=True)
        return super()._command()


class SeaweedFS(S3Server):
    def _command(self) -> list[object]:
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        ports = zip([*names, "s3.port.grpc"], self._other_ports, strict=True)
        return [
            *(PROGRAMS / "weed", "server", f"-dir={self.root / 'data'}", "-s3"),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *(f"-s3.port={self.port}", "-s3.port.iceberg=0"),
            *(f"-{name}={port}" for name, port in ports),
            *("-master.volumeSizeLimitMB=256", "-volume.max=2000"),
        ]

    def is_ready(self) -> bool:
        """For its first 15 seconds, it may have room for only one bucket."""
        return super().is_ready() and super().is_ready()


class Garage(S3Server):
    """It takes any key, and ignores the conditions of a write."""

    def _command(self) -> list[object]:
        self._is_set_up = False
        self._own_env["GARAGE_CONFIG_FILE"] = str(self.root / "garage.toml")
        (self.root / "garage.toml").write_text(
            f'metadata_dir = "{self.root}/meta"\ndata_dir = "{self.root}/data"\n'
            f'replication_factor = 1\nrpc_secret = "{secrets.token_hex(32)}"\n'
            f'rpc_bind_addr = "127.0.0.1:{self._other_ports[0]}"\n'
            f'rpc_public_addr = "127.0.0.1:{self._other_ports[0]}"\n'
            f'[s3_api]\ns3_region = "{self.region}"\napi_bind_addr = "127.0.0.1:{self.port}"\n'
        )
        return [PROGRAMS / "garage", "server"]

    def is_ready(self) -> bool:
        if not self._is_set_up and self._run("status").returncode == 0:
            node = self._run("node id --quiet").stdout.split("@")[0]
            for line in (
                f"layout assign --zone here --capacity 10G {node}",
                "layout apply --version 1",
                f"key import --yes {self.key_id} {self.secret}",
                f"key allow --create-bucket {self.key_id}",
            ):
                self._run(line).check_returncode()
            self._is_set_up = True
        return super().is_ready()

    def _run(self, line: str) -> subprocess.CompletedProcess[str]:
        command = [os.fspath(PROGRAMS / "garage"), *line.split()]
        return subprocess.run(command, env=self._own_env, capture_output=True, text=True)


class Bucket:
    """`bucket / key` is the URL of a key."""

    def __init__(self, server: S3Server, name: str) -> None:
        self.server, self.name = server, name
        self.client, self.env = server.client, server.env

    def __truediv__(self, key: str) -> str:
        return f"s3://{self.name}/{key}"

    def put(self, key: str, content: str | bytes) -> str:
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return self / key

    def put_all(self, contents: Mapping[str, str | bytes]) -> None:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.put, contents, contents.values()))

    def get(self, key: str) -> bytes:
        return bytes(self.client.get_object(Bucket=self.name, Key=key)["Body"].read())

    def remove(self, key: str) -> None:
        self.client.delete_object(Bucket=self.name, Key=key)

    def listing(self, prefix: str = "") -> list[str]:
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.name, Prefix=prefix
        )
        return sorted(entry["Key"] for page in pages for entry in page.get("Contents", []))

    def files(self, folder: str) -> dict[str, bytes]:
        """All that is in it, hidden or not."""
        return {key[len(folder) + 1 :]: self.get(key) for key in self.listing(f"{folder}/")}

    def parts(self, folder: str) -> dict[str, str]:
        """Of a finished output, in name order."""
        files = self.files(folder)
        assert files.pop("_SUCCESS") == b""
        return {name: data.decode() for name, data in files.items()}

    def uploads(self) -> list[tuple[str, str]]:
        """The key and the id of each that is incomplete."""

        def listed(prefix: str) -> set[tuple[str, str]]:
            answer = self.client.list_multipart_uploads(Bucket=self.name, Prefix=prefix)
            return {(upload["Key"], upload["UploadId"]) for upload in answer.get("Uploads", [])}

        # With no key, MinIO lists those of every bucket.
        return sorted({upload for key in dict(listed("")) for upload in listed(key)})

    def assert_nothing_left(self) -> None:
        assert [key for key in self.listing() if ".millrace/" in key] == []
        assert self.uploads() == []
