# SPDX-License-Identifier: GPL-3.0-or-later
"""The other end of a service's connections, on the loopback interface.

peer.py port                     prints a port that is free
peer.py backend SECONDS          prints its port, and answers each request after that long
peer.py clients PORT PATH COUNT  each client asks for the path again and again; prints a line once all have begun
peer.py lingerer PORT PATH       asks once, prints a line and keeps the connection open
"""
import http.client
import socket
import sys
import threading
import time


def answer(connection, seconds):
    while connection.recv(65536):
        time.sleep(seconds)
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


def connect(port):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for _ in range(600):
        try:
            connection.connect()
            break
        except ConnectionRefusedError:
            time.sleep(0.05)
    return connection


def ask(connection, path):
    connection.request("GET", path)
    connection.getresponse().read()


def keep_asking(connection, path):
    while True:
        ask(connection, path)


def main(mode, *arguments):
    if mode in ("port", "backend"):
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        while mode == "backend":
            threading.Thread(target=answer, args=(listener.accept()[0], float(arguments[0]))).start()
        return
    port, path = int(arguments[0]), arguments[1]
    connection = connect(port)
    ask(connection, path if mode == "lingerer" else "/")
    for _ in range(int(arguments[2]) if mode == "clients" else 0):
        threading.Thread(target=keep_asking, args=(connect(port), path)).start()
    print("ready", flush=True)
    sys.stdin.readline()


main(*sys.argv[1:])
