# SPDX-License-Identifier: GPL-3.0-or-later
"""A Flask application.  Run as a program, it sends requests to the Unix socket that its argument names."""
import socket
import sqlite3
import sys

if __name__ == "__main__":
    print("ready", flush=True)
    while True:
        for path in "/", "/rows", "/page":
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(sys.argv[1])
                client.sendall(b"GET %s HTTP/1.0\r\n\r\n" % path.encode())
                while client.recv(65536):
                    pass

import flask

app = flask.Flask(__name__)


@app.route("/")
def index():
    return "hello"


@app.route("/rows")
def rows():
    database = sqlite3.connect(":memory:")
    database.execute("create table items(id, name)")
    database.executemany("insert into items values(?, ?)", [(i, str(i)) for i in range(50)])
    return flask.jsonify(database.execute("select * from items").fetchall())


@app.route("/page")
def page():
    return flask.render_template_string("{% for item in items %}<li>{{ item }}{% endfor %}", items=range(100))
