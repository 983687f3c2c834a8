"""The weather job on a real cluster."""

import random

import pytest
from harness import SAMPLES, generate, read_parts, reference

SAMPLE = SAMPLES / "weather.input.txt"


def test_writes_a_file_for_each_year(cluster):
    job = cluster.submit("weather", SAMPLE, "--reducers", 5)
    assert list(job.parts) == ["part-1949", "part-1950", "part-1951"]
    assert job.parts == reference.weather(SAMPLE.read_text())


def test_writes_hadoops_files(cluster):
    job = cluster.submit("weather", SAMPLE, "-D", "files=modulo", "--reducers", 3)
    expected = SAMPLES / "weather.expected"
    assert job.parts == {path.name: path.read_text() for path in expected.iterdir()}


def test_keeps_a_hundred_years_apart(cluster):
    text = generate.weather(seed=1, rows=5000, years=range(1900, 2000))
    job = cluster.submit("weather", cluster.write("in.txt", text), "--reducers", 3)
    assert len(job.parts) == 100
    assert job.parts == reference.weather(text)


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_a_plain_program(cluster, seed):
    rng = random.Random(seed)
    text = generate.weather(seed, rows=3000)
    top = rng.choice([1, 3, 20])
    options = ["--reducers", rng.randint(1, 5), "--split-size", rng.randint(9000, 40000)]
    options += ["-D", f"top={top}", "-D", f"millrace.buffer.bytes={rng.choice([1024, 1 << 20])}"]
    job = cluster.submit("weather", cluster.write("in.txt", text), *options)
    assert job.parts == reference.weather(text, top)


def test_ties_go_to_the_earlier_reading_and_then_to_the_bytes(cluster):
    ordered = [
        "z,1950-10-10,41.00000001",
        "z,1950/10/2 9:00,41",
        "y,1950-10-02T17:30:00+08:00,41.0",
        "a,1950-10-02 10:00:00.25,41",
        "b,1950-10-02 10:00:00.25,41",
        "a,1950-10-02 1:00 PM,41",
        "a,1950-10-10,41",
    ]
    source = cluster.write("in.csv", generate.text_of(reversed(ordered)))
    assert cluster.submit("weather", source, "-D", "top=9").lines == ordered


def test_reports_missing_readings(cluster):
    text = "1950-10-01\t9999.9\n1950-10-02\t\n1950-10-03\tNA\n1950-10-04\t-3\n1951-01-01\t-9999\n"
    job = cluster.submit("weather", cluster.write("in.txt", text))
    assert job.parts == {"part-1950": "1950-10-04\t-3\n"}
    assert job.counters["missing_readings"] == 4
    assert "no temperature" in job.stderr


def test_writes_no_part_for_no_rows(cluster):
    job = cluster.submit("weather", cluster.write("in.csv", "date,temp\n"), "--reducers", 2)
    assert read_parts(job.output) == {}


def test_reads_one_element_of_a_ghcn_file(cluster):
    rows = ["A1,18000101,TMAX,-75,,,E,", "A1,18000101,PRCP,80,,,E,", "A1,18000102,TMAX,-60,,I,E,"]
    source = cluster.write("in.csv", generate.text_of(rows))
    job = cluster.submit("weather", source, "-D", "where=3=TMAX")
    assert job.lines == [rows[2], rows[0]]
    assert job.counters["filtered_rows"] == 1


def test_where_must_match_somewhere_in_the_job(cluster):
    cluster.write("in/a.csv", "city,date,temp\n" + "Bergen,2020-01-02,3\n" * 20)
    cluster.write("in/b.csv", "city,date,temp\nOslo,2020-01-01,9\n")
    options = ["--split-size", 100, "-D"]
    assert len(cluster.submit("weather", "in", *options, "where=city=Oslo").lines) == 1
    assert "Olso" in cluster.submit("weather", "in", *options, "where=city=Olso", status=1).stderr


def test_names_a_bad_row(cluster):
    source = cluster.write("in.txt", SAMPLE.read_text() + "1951-02-30 12:00:00\t3c\n")
    failed = cluster.submit("weather", source, "--split-size", 100, status=1)
    for part in ("in.txt", "11", "1951-02-30", "calendar"):
        assert part in failed.stderr
    assert not failed.output.exists()

    job = cluster.submit("weather", source, "--max-bad-records", 1)
    assert job.parts == reference.weather(SAMPLE.read_text())
    assert job.counters["bad_records"] == 1


def test_refuses_files_in_different_units(cluster):
    cluster.write("in/paris.csv", "1950-10-02,21c\n")
    cluster.write("in/boston.csv", "date,temp (°F)\n1951-10-02,70\n")
    job = cluster.submit("weather", "in", "--reducers", 3, "--split-size", 30, status=1)
    for part in ("Celsius", "paris.csv", "Fahrenheit", "boston.csv", "convert"):
        assert part in job.stderr


def test_refuses_files_whose_titles_give_different_units(cluster):
    cluster.write("in/a.csv", "Temperatures in Celsius\ndate,temp\n1950-10-02,30\n")
    cluster.write("in/b.txt", "Temperatures in Fahrenheit\n\n1950-10-03 50\n")
    assert "convert" in cluster.submit("weather", "in", status=1).stderr


def test_does_not_advise_skipping_mixed_units(cluster):
    source = cluster.write("in.csv", "1950-10-02,30c\n1950-10-03,50f\n")
    failed = cluster.submit("weather", source, status=1)
    assert "line 2" in failed.stderr
    assert "--max-bad-records" not in failed.stderr


def test_never_skips_an_ambiguous_date(cluster):
    source = cluster.write("in.csv", "03/02/2024,1\n01/02/2024,2\n")
    failed = cluster.submit("weather", source, "--max-bad-records", 9, status=1)
    assert "-D date-order" in failed.stderr
    job = cluster.submit("weather", source, "-D", "date-order=dmy")
    assert job.lines == ["01/02/2024,2", "03/02/2024,1"]


@pytest.mark.parametrize("setting", ["top=0", "files=month", "date-order=ymd", "where=x"])
def test_refuses_a_bad_parameter(cluster, setting):
    assert setting in cluster.submit("weather", SAMPLE, "-D", setting, status=2).stderr
