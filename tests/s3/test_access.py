"""Credentials are found as AWS's tools find them, are shown to nobody, and fail with a remedy."""

import json
from pathlib import Path

import pytest
from harness import processes_under
from harness.processes import free_ports
from harness.s3_proxy import error
from harness.s3_servers import MinIOWithTls
from web.site import Site

from s3.jobs import S3Trouble, on_every_server

KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")


def count_words(mrctl, url, status=0, **env):
    outcome = mrctl("run", "wordcount", url, env=env, status=status)
    assert outcome.stdout == ("" if status else "word\t1\n")
    return outcome.stderr


def write_aws_file(mrctl, name, text):
    path = Path(mrctl.env["HOME"]) / ".aws" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


@on_every_server
def test_a_wrong_setting_is_named_with_its_remedy(client, bucket):
    url = bucket.put("in", "word")
    wrong = "GK" + "0123456789ab" * 2
    for name in KEYS:
        said = count_words(client, url, 2, **{name: wrong})
        assert "the credentials that mr-master has from AWS_ACCESS_KEY_ID" in said
        assert wrong not in said and bucket.server.key_id not in said
    assert "no credentials; set AWS_" in count_words(client, url, 2, **dict.fromkeys(KEYS, ""))
    assert "no bucket named absent; correct" in count_words(client, "s3://absent/in", 2)
    to_nowhere = ["run", "sort", url, "--output", "s3://absent/out"]
    assert "no bucket named absent" in client(*to_nowhere, status=2).stderr


def test_other_mistakes_are_named(client, bucket, proxy):
    url = bucket.put("in", "word")
    write_aws_file(client, "config", "[bare]\nregion = us-east-1\n")
    closed = f"http://127.0.0.1:{free_ports(1)[0]}"
    for env, cause in [
        ({"AWS_REGION": "eu-west-1"}, "set AWS_REGION=us-east-1"),
        ({"AWS_ENDPOINT_URL": closed}, "https://, and that the server is up"),
        ({"AWS_ENDPOINT_URL": closed.removeprefix("http://")}, "with http:// or https://"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "set both"),
        ({"AWS_SESSION_TOKEN": "a\r\nb: c"}, "line break"),
        ({"AWS_SESSION_TOKEN": "stale"}, "with AWS_SESSION_TOKEN"),
        ({"AWS_PROFILE": "absent"}, "AWS_PROFILE names 'absent'"),
        ({"AWS_PROFILE": "bare"}, "write [profile bare]"),
    ]:
        assert cause in count_words(client, url, 2, **env)
    assert "names no bucket" in count_words(client, "s3:///in", 2)
    one_slash = url.replace("//", "/")
    assert "write s3://BUCKET/KEY" in count_words(client, one_slash, 2)
    for output in (one_slash, url.replace("//", "")):
        assert "lacks a slash" in client("run", "sort", url, "--output", output, status=2).stderr
        streaming = ["stream", "-input", url, "-mapper", "cat", "-output", output]
        assert "lacks a slash" in client(*streaming, status=None).stderr
    assert "is in S3; give" in client("run", url, url, status=2).stderr
    with_login = count_words(client, "s3a://me:hunter/2@bucket/in", 2)
    assert "has a login" in with_login and "hunter" not in with_login

    for answer, cause in [
        (error(403, "RequestTimeTooSkewed"), "clock is too far"),
        (error(301, "PermanentRedirect", headers="x-amz-bucket-region: x-1\r\n"), "AWS_REGION=x-1"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n<html/>", "not S3's answer"),
    ]:
        proxy.rule = lambda call, answer=answer: answer
        assert cause in count_words(client, url + "/", 2)


def test_a_public_bucket_needs_no_credentials_and_refuses_an_output(client, bucket):
    grant = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"]}
    resources = [f"arn:aws:s3:::{bucket.name}{rest}" for rest in ("", "/*")]
    policy = {"Version": "2012-10-17", "Statement": [grant | {"Resource": resources}]}
    bucket.client.put_bucket_policy(Bucket=bucket.name, Policy=json.dumps(policy))
    client.env |= dict.fromkeys(KEYS, "")
    count_words(client, bucket.put("in", "word"))
    said = client("run", "sort", bucket / "in", "--output", bucket / "out", status=2).stderr
    assert "cannot write" in said and "no credentials" in said


def test_profiles_are_read(mrctl, bucket):
    url, server = bucket.put("in", "word"), bucket.server
    write_aws_file(
        mrctl,
        "credentials",
        f"[default]\r\naws_access_key_id=x\r\naws_secret_access_key=y\r\n"
        f"; Mine.\n[my work]\n  AWS_ACCESS_KEY_ID = {server.key_id}\n"
        f"  aws_secret_access_key = {server.secret}\n",
    )
    write_aws_file(
        mrctl,
        "config",
        f'[default]\nendpoint_url = {server.url}/\n[profile "my work"]\nservices = local\n'
        f"s3 =\n  region = wrong\n[services local]\ns3 =\n  endpoint_url = {server.url}\n"
        f"[profile role]\nrole_arn = x\nendpoint_url = {server.url}\n",
    )
    # Should the files be misread, the call goes to this closed port and no further.
    mrctl.env |= {"AWS_ENDPOINT_URL": "", "https_proxy": f"127.0.0.1:{free_ports(1)[0]}"}
    mrctl.env |= {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
    count_words(mrctl, url, AWS_PROFILE="my work")
    assert "from the profile 'default'" in count_words(mrctl, url, 2)
    assert "credential_process = aws configure" in count_words(mrctl, url, 2, AWS_PROFILE="role")


def test_a_credential_process_is_run_again_once_its_keys_are_refused(client, bucket, proxy):
    role = {"RoleArn": "arn:aws:iam::123456789012:role/any", "RoleSessionName": "test"}
    keys = bucket.server.connect("sts").assume_role(**role)["Credentials"]
    printed = client.write(
        "keys", json.dumps(keys | {"Version": 1}, default=lambda t: t.isoformat())
    )
    runs = client.folder / "runs"
    write_aws_file(
        client, "config", f"[default]\ncredential_process = echo >>{runs}; cat '{printed}'"
    )
    client.env |= dict.fromkeys(KEYS, "")
    expired = iter([error(400, "ExpiredToken")])
    proxy.rule = lambda call: next(expired, None) if call.kind == "get" else None

    count_words(client, bucket.put("in", "word"))
    assert runs.read_text() == "\n" * 3  # Once for the master, and twice for the worker.
    printed.write_text("hunter2")
    said = count_words(client, bucket / "in", 2)
    assert "credential_process of the profile 'default'" in said and "hunter2" not in said


@pytest.mark.parametrize("kind", [MinIOWithTls])
def test_certificates_are_verified(mrctl, bucket):
    mrctl.env |= bucket.env
    S3Trouble(mrctl, bucket).start(command="run").succeed()
    url = bucket.put("word", "word")
    assert "name that one's file in AWS_CA_BUNDLE" in count_words(mrctl, url, 2, AWS_CA_BUNDLE="")
    by_another_name = bucket.server.url.replace("127.0.0.1", "localhost")
    assert "cannot be verified" in count_words(mrctl, url, 2, AWS_ENDPOINT_URL=by_another_name)


def test_the_keys_are_nowhere_to_be_seen(make_cluster, bucket):
    cluster = make_cluster(env=bucket.env)
    server, seen = bucket.server, []
    held = S3Trouble(cluster.mrctl, bucket).start(hold="map-*")
    held.wait_for("map-*")
    seen += processes_under(cluster.root).values()
    seen += [path.read_text("latin-1") for path in cluster.workers[0].folder.glob("*/*/task")]
    held.release()
    held.succeed()

    streamed = cluster.mrctl(
        *("stream", "-D", f"fs.s3a.secret.key={server.secret}", "-input", bucket / "in/00000"),
        *("-mapper", "sh -c 'env; env >&2'", "-numReduceTasks", 0, "-output", bucket / "env"),
    )
    assert "fs.s3a properties are dropped" in streamed.stderr
    (variables,) = bucket.parts("env").values()
    assert "AWS_ENDPOINT_URL=" in variables
    spy = cluster.mrctl.write("spy", "#!/bin/sh\nenv | grep AWS_\n")
    spy.chmod(0o755)
    described = cluster.mrctl.submit(spy, bucket / "in", status=2).stderr
    assert "AWS_REGION=" in described

    seen += [variables, described, streamed.stderr, cluster.mrctl("logs", streamed.job_id).stdout]
    seen += [json.dumps(Site(cluster.mrctl).api(f"jobs/{streamed.job_id}"))]
    seen += [cluster.master.log, cluster.workers[0].log]
    seen += [path.read_text("latin-1") for path in cluster.master.folder.glob("jobs.sqlite*")]
    assert [text for text in seen if server.secret in text or server.key_id in text] == []


def test_a_user_may_hand_the_keys_to_job_code(client, bucket):
    words = ["stream", "-input", bucket.put("in", "a"), "-mapper", "printenv AWS_SECRET_ACCESS_KEY"]
    client(*words, "-output", "out", env={"MR_SHARE_AWS_KEYS": "true"})
    assert bucket.server.secret in (client.folder / "out/part-00000").read_text()


def test_a_job_with_no_s3_path_loads_no_library_for_it(make_cluster, bucket):
    cluster = make_cluster(env=bucket.env)
    maps = [Path(f"/proc/{server.pid}/maps") for server in (cluster.master, *cluster.workers)]
    cluster.mrctl.submit("wordcount", cluster.mrctl.write("in", "word"))
    assert not any("libcurl" in each.read_text() for each in maps)
    cluster.mrctl.submit("wordcount", bucket.put("in", "word"))
    assert all("libcurl" in each.read_text() for each in maps)
