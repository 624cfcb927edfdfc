# SPDX-License-Identifier: GPL-3.0-or-later
"""A WSGI application.  Each path but / has one fault.  BACKEND is the port of its backend."""
import os
import subprocess
import threading
import time
import urllib.request

stock_lock = threading.Lock()


def charge_card():
    urllib.request.urlopen("http://127.0.0.1:" + os.environ["BACKEND"]).read()


def pause_for_quota():
    time.sleep(0.3)


def reserve_stock():
    with stock_lock:
        charge_card()


def make_thumbnail():
    subprocess.run(["sleep", "0.4"], check=True)


def app(environ, start_response):
    globals().get(environ["PATH_INFO"][1:], list)()
    start_response("200 OK", [("Content-Length", "0")])
    return []
