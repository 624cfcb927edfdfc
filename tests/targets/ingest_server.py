# SPDX-License-Identifier: GPL-3.0-or-later
"""A stand-in for Pyroscope on loopback.  Usage: ingest_server.py [CERTIFICATE]

It prints its port, and then obeys a word on each line of its input, and echoes it:
  listen   accept connections, which are refused until then
  NUMBER   answer with this status from now on, and quote the credentials in an error
  plain    speak HTTP/1.0, and never say "100 Continue"
  swallow  read the next request, and close the connection without an answer
Each profile that it takes becomes a file, got-NUMBER.pb.gz.  ./requests has a line for each request.
"""

import http.server
import itertools
import ssl
import sys
import threading
import urllib.parse

numbers = itertools.count(1)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    status = 200
    swallow = False

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        body = self.rfile.read(size)
        if len(body) < size or Handler.swallow:
            Handler.swallow = False
            self.close_connection = True
            return
        status = Handler.status
        credentials = self.headers.get("Authorization", "")
        if status == 200:
            with open(f"got-{next(numbers)}.pb.gz", "wb") as file:
                file.write(body)
        with open("requests", "a", encoding="utf-8") as log:
            tenant = self.headers.get("X-Scope-OrgID", "")
            print(status, urllib.parse.unquote(self.path), credentials, tenant, sep="|", file=log)
        reply = b"" if status == 200 else f"no good {credentials}".encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, format: str, *args: object) -> None:
        pass


def main() -> None:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
    server.server_bind()
    if len(sys.argv) > 1:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[1])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    print(server.server_port, flush=True)
    for word in map(str.strip, sys.stdin):
        if word == "listen":
            server.server_activate()
            threading.Thread(target=server.serve_forever, daemon=True).start()
        elif word == "plain":
            Handler.protocol_version = "HTTP/1.0"
        elif word == "swallow":
            Handler.swallow = True
        else:
            Handler.status = int(word)
        print(word, flush=True)


main()
