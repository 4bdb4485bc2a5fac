"""Multiplies matrices in worker processes that are started in two ways."""
import multiprocessing

import numpy


def square(value):
    matrix = numpy.full((20, 20), float(value))
    return int((matrix @ matrix).sum())


if __name__ == "__main__":
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, pool.map(square, range(3)))
