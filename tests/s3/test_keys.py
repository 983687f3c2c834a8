"""Keys are text, and folders and globs follow the rules of a file system."""

import pytest
from harness.s3_servers import Garage

from s3.jobs import on_every_server

ODD_NAMES = ["a b", "a+b", "100%", "%41", "k=v&w", "é水", "?#;:@", "<'\">", "x..y", "~!$(),", " "]


def names_read(client, *words, status=0):
    """Each object holds a number, and this gives the numbers in the order of the input."""
    outcome = client("run", "grep", *words, "-D", "pattern=.", status=status)
    return outcome.stdout.split() if status == 0 else outcome.stderr


@on_every_server
def test_odd_keys_are_listed_read_and_written(client, bucket):
    for number, name in enumerate(ODD_NAMES):
        bucket.put(f"in +é%/{name}", f"{number}\n")
    in_order = [str(ODD_NAMES.index(name)) for name in sorted(ODD_NAMES)]
    assert names_read(client, bucket / "in +é%") == in_order
    assert names_read(client, bucket / "in +?%/*") == in_order
    typed = [bucket / f"in +é%/{name}" for name in ODD_NAMES]
    assert names_read(client, *typed) == [str(number) for number in range(len(ODD_NAMES))]

    folder = "".join(ODD_NAMES) + "/year=2020"
    text = "word\n" * 20_000
    for flags in ([], ["--overwrite"]):
        client("run", "sort", client.write("in", text), "--output", bucket / folder, *flags)
        assert bucket.parts(folder) == {"part-r-00000": text}
    bucket.assert_nothing_left()


@pytest.mark.parametrize("kind", [Garage])  # The others refuse such keys, or tidy them.
def test_dots_and_slashes_in_a_key_mean_nothing(client, bucket):
    bucket.put_all({"a/../b": "1\n", "b": "2\n", "c//d": "3\n", "e/f/": "4\n", "g/\x01\n": "5\n"})
    typed = [bucket / key for key in ("a/../b", "c//d", "e/f/", "e", "g")]
    assert names_read(client, *typed) == ["1", "3", "4", "5"]
    client("run", "sort", bucket / "b", "--output", bucket / "x/../y//z")
    assert bucket.listing("x") == ["x/../y//z/_SUCCESS", "x/../y//z/part-r-00000"]


@on_every_server
def test_no_object_is_read_under_a_second_name(client, bucket):
    url = bucket.put("d/a", "1\n")
    for key in ("/d/a", "d//a", "./d/a", "d/x/../a", "/d", "/d/*", "d//", "*//a"):
        assert "count as part of the key" in names_read(client, url, bucket / key, status=2)


@on_every_server
def test_a_long_listing_is_paged(client, bucket):
    bucket.put_all({f"in/{number:04} +": f"{number}\n" for number in range(1100)})
    assert names_read(client, bucket / "in/") == [str(number) for number in range(1100)]


@on_every_server
def test_folders_and_globs_give_what_they_give_on_a_disk(client, bucket):
    names = [
        "d/a.txt",
        "d/a/b",
        "d/a/c/d",
        "d/a-1",
        "d/_h",
        "d/.h/x",
        "d/b/_SUCCESS",
        "d/b/p",
        "d2/x",
    ]
    for number, name in enumerate([*names, "g/[x]", "g/x"]):
        bucket.put(name, f"{number}\n")
        client.write(name, f"{number}\n")
    bucket.put("d/b/", "")

    for line in [
        "d --recursive",
        "d/b d/b/p d/_h",
        "d/*/? --recursive",
        "d/{b,a}/ --recursive",
        "d/*/ --recursive",
        "d*/[ax]* --recursive",
        "d/_*",
        "g/[x]",
        "g/[x-y]",
    ]:
        words = line.split()
        urls = [word if word.startswith("-") else bucket / word for word in words]
        assert names_read(client, *urls) == names_read(client, *words) != [], line
    for typed, cause in [
        ("d", "give --recursive"),
        ("d/a.tx", "does not exist"),
        ("d/z*", "matches nothing"),
        ("d/**/b", "** is not supported"),
    ]:
        assert cause in names_read(client, bucket / typed, status=2)
