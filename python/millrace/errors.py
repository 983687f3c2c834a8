"""The package's exceptions."""


class JobError(Exception):
    """A job has failed or been refused, and has left no output.

    If one of its functions raised, the message has that traceback, and the file and line of the
    record that it was given.
    """

    __module__ = "millrace"


class BadRecord(Exception):
    """Raise this in a function to reject the record of the input that it is working on.

    The source's max_bad_records says how many are skipped before the job fails. After a call that
    shuffles, such as group_by, there is no such record, and this fails the job as any other
    exception does.
    """

    __module__ = "millrace"


def shown(value: object) -> str:
    """A repr that is short enough for a message."""
    import reprlib

    short = reprlib.Repr()
    short.maxstring = short.maxother = 80
    short.maxdict = short.maxlist = short.maxtuple = 10
    return short.repr(value)[:400]
