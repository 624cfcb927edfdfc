# SPDX-License-Identifier: GPL-3.0-or-later
"""Long and short calls into numpy and sqlite, which let go of the GIL."""
import os
import sqlite3

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy


def solve():
    matrix = numpy.random.rand(300, 300)
    numpy.linalg.solve(matrix @ matrix, matrix)


def sort():
    numpy.sort(numpy.random.rand(500000))


def transform():
    vector = numpy.random.rand(2000)
    for _ in range(1000):
        numpy.sin(vector * vector).sum()


def query():
    database = sqlite3.connect(":memory:")
    database.execute("create table items(id, name)")
    database.executemany("insert into items values(?, ?)", ((i, str(i % 1009)) for i in range(10000)))
    database.execute("select count(*) from items a join items b on a.name = b.name").fetchall()


print("ready", flush=True)
while True:
    solve()
    sort()
    transform()
    query()
