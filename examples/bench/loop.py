"""A few seconds of CPython's interpreter: arithmetic, calls, strings and a dictionary."""
import sys


def churn(count: int) -> int:
    latest = {}
    total = 0
    for i in range(count):
        total += (i * i) % 7 + len(str(i))
        latest[i & 1023] = total
    return total


print(churn(int(sys.argv[1])))
