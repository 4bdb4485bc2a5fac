"""Runs a module of CPython's test suite, and writes each case's result to a file."""
import signal
import sys
import unittest


def cases_of(suite):
    for member in suite:
        yield from cases_of(member) if isinstance(member, unittest.TestSuite) else [member]


def main(module, log):
    # A shell starts background jobs with this ignored, and some cases rely on it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    suite = unittest.defaultTestLoader.loadTestsFromName(f"test.{module}")
    outcomes = {case.id(): "passed" for case in cases_of(suite)}
    result = unittest.TextTestRunner().run(suite)
    outcomes.update({case.id(): "skipped" for case, _ in result.skipped})
    outcomes.update({case.id(): "failed" for case, _ in result.failures + result.errors})
    with open(log, "w") as file:
        file.writelines(f"{name} {outcome}\n" for name, outcome in outcomes.items())


if __name__ == "__main__":
    main(*sys.argv[1:])
