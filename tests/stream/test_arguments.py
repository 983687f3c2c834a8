"""What mrctl stream makes of Hadoop's arguments and properties, and what it refuses."""

import bz2
import zlib

import pytest

LIB = "org.apache.hadoop.mapred.lib."
COMPARATOR = "mapreduce.job.output.key.comparator.class"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("-mapper com.example.WordMapper", "com.example.WordMapper: Java classes cannot run"),
        (f"-mapper cat -reducer {LIB}LongSumReducer", "LongSumReducer: Java classes cannot run"),
        ("-input hdfs://namenode.invalid/logs", "hdfs: paths are not supported; copy"),
        ("-files gs://bucket.invalid/map.py", "gs: paths are not supported"),
        ("-fs hdfs://namenode.invalid", "hdfs://namenode.invalid is not supported"),
        ("-libjars my.jar", "-libjars is not supported"),
        ("-inputreader StreamXmlRecordReader", "textinputformat.record.delimiter"),
        ("-inputformat SequenceFileInputFormat", "-inputformat SequenceFileInputFormat: not"),
        ("-outputformat my.Format", "-outputformat my.Format: not supported; use Text"),
        (f"-partitioner {LIB}TotalOrderPartitioner", "use -D millrace.total.order=true"),
        ("-io typedbytes -mapper cat", "-io typedbytes: not supported"),
        (f"-D {COMPARATOR}=my.Order", "my.Order: not supported"),
        ("-D mapred.output.value.groupfn.class=my.Groups", "my.Groups: not supported"),
        ("-D mapred.max.map.failures.percent=5", "every task must succeed"),
        ("-D mapred.output.compress=yes", "mapred.output.compress=yes: want true or false"),
        ("-D mapred.task.timeout=soon", "mapred.task.timeout=soon: want a whole number"),
        ("-D mapred.output.compress=true -D mapred.output.compression.codec=SnappyCodec", "Snappy"),
        ("-D millrace.total.ordre=true", "no such property"),
        ("-D a=${b} -D b=${a}", "is there a loop?"),
        ("-D novalue", "is not NAME=VALUE"),
        ("-numReduceTasks many", "-numReduceTasks: 'many' is not a whole number"),
        ("-mapper cat -files x", "-files must come before -mapper"),
        ("-mapper python3 map.py", "unexpected argument 'map.py'; quote a command"),
        ("-files a.py, b.py", "'b.py'; -files takes one list, with commas and no spaces"),
        ("-D a=b c", "'c'; -D takes one value"),
        ("-mapper -reducer cat", "-mapper needs a value"),
        ("-maper cat", "there is no option -maper"),
        ("--fast", "unexpected argument '--fast'"),
        ("--workers 2", "are for a private cluster"),
        ("-reducer cat", "use -mapper cat"),
        ("-files absent.py", "absent.py"),
        ("-files a#x,b#x", "would both be 'x'"),
        ("-files a#../x", "cannot be its name"),
    ],
)
def test_refuses_by_name(stream, arguments, complaint):
    assert complaint in stream(*arguments.split(), status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        (["-mapper", "cat", "-mapper", "rev"], "only the first -mapper counts"),
        (["-mapper", "cat", "-cmdenv", "A=two words"], "'words' is dropped"),
        (["-D", "mapred.text.key.comparator.options=-r", "-mapper", "cat"], "does nothing"),
    ],
)
def test_warns_of_what_hadoop_ignores(stream, arguments, warning):
    job = stream(*arguments)
    assert warning in job.stderr
    assert job.lines == ["a\t1", "b\t2"]


def test_runs_on_a_private_cluster_unless_a_master_is_named(mrctl):
    mrctl.write("in", "b\na\n")
    job = ["-input", "in", "-output", "out", "-mapper", "cat"]
    assert "private cluster" in mrctl("stream", *job).stderr
    mrctl("stream", *job, status=5)
    mrctl("stream", "--overwrite", "--workers", 2, *job, "-reducer", "wc -l")
    assert (mrctl.folder / "out/part-00000").read_text() == "2\t\n"
    assert "need a standing cluster" in mrctl("stream", "--detach", *job, status=1).stderr
    assert "-numReduceTasks N" in mrctl("stream", "--help").stdout


def test_takes_file_urls_lists_and_repeats(stream, cluster):
    a, b = cluster.write("a", "1\n"), cluster.write("b", "2\n")
    job = stream("-input", f"file:{a},{{a,b}}", f"file://{b}", "-mapper", "cat")
    assert job.lines == ["1\t", "1\t", "2\t", "2\t"]
    stream("-input", cluster.write("_hidden", "3\n"), status=5)


def test_takes_the_identity_classes(stream):
    job = stream(
        *("-inputformat", "KeyValueTextInputFormat"),
        *("-mapper", f"{LIB}IdentityMapper", "-reducer", f"{LIB}IdentityReducer"),
    )
    assert job.lines == ["a\t1", "b\t2"]


def test_exports_properties_under_both_names(stream, cluster):
    names = "mapred_job_name mapreduce_job_queuename mapreduce_map_java_opts map_input_file"
    source = cluster.write("in", "a\n")
    job = stream(
        *("-D", "mapreduce.job.name=first", "-D", "mapred.job.name=nightly"),
        *("-D", "mapred.job.queue.name=${mapreduce.job.name}-q"),
        *("-Dmapreduce.map.java.opts=-Xmx1g", "-input", source),
        *("-mapper", f"printenv {names}", "-reducer", "NONE"),
    )
    assert job.text.split() == ["nightly", "nightly-q", "-Xmx1g", f"file:{source}"]
    assert cluster.json("status", job.job_id)["name"] == "nightly"


def test_attempts_follow_the_property(stream, tmp_path):
    mapper = f"sh -c 'echo >> {tmp_path}/tries; exit 1'"
    stream("-D", "mapred.map.max.attempts=2", "-mapper", mapper, status=1)
    assert (tmp_path / "tries").read_text() == "\n\n"


def test_takes_the_flags_that_messages_name(stream, cluster, tmp_path):
    mapper = f"sh -c 'echo >> {tmp_path}/tries; exit 1'"
    stream("-D", "mapred.map.max.attempts=2", "--max-attempts", 1, "-mapper", mapper, status=1)
    assert (tmp_path / "tries").read_text() == "\n"

    (cluster.folder / "tree/sub").mkdir(parents=True)
    cluster.write("tree/sub/in", "a\t1\n")
    job = ("-input", "tree", "-mapper", "cat")
    assert "--recursive" in stream(*job, status=5).stderr
    assert stream(*job, "--recursive").lines == ["a\t1"]


@pytest.mark.parametrize(
    ("codec", "suffix", "unpack"),
    [("", "deflate", zlib.decompress), ("BZip2Codec", "bz2", bz2.decompress)],
)
def test_reads_back_what_it_compressed(stream, codec, suffix, unpack):
    job = stream(
        *("-D", "mapred.output.compress=true", "-D", f"mapred.output.compression.codec={codec}"),
        *("-mapper", "cat"),
    )
    assert unpack((job.output / f"part-00000.{suffix}").read_bytes()) == b"a\t1\nb\t2\n"
    assert stream("-input", job.output, "-mapper", "cat").lines == ["a\t1", "b\t2"]


def test_refuses_input_of_a_codec_that_it_lacks(stream, cluster):
    job = stream("-input", cluster.write("in.lzo", b"\x89LZO\0\r\n"), "-mapper", "cat", status=1)
    assert "in.lzo is LZO data" in job.stderr


def test_an_empty_folder_gives_an_empty_part(stream, tmp_path):
    (tmp_path / "none").mkdir()
    assert stream("-input", "none", "-mapper", "cat", "-reducer", "cat").parts == {"part-00000": ""}


def test_an_aggregate_never_wraps(stream):
    text = f"LongValueSum:a\t{2**63 - 1}\nLongValueSum:a\t1\n"
    job = stream("-mapper", "cat", "-reducer", "aggregate", text=text, status=1)
    assert "does not fit in 64 bits" in job.stderr
