"""Hands one job to the run's dispatcher, and exits with its status.

Its arguments come on standard input, each ending in a zero byte. It imports next to nothing,
since it starts once for every job.
"""

import _socket
import os
import sys

environment = b"\0".join(name + b"=" + value for name, value in os.environb.items())
arguments = sys.stdin.buffer.read()
connection = _socket.socket(_socket.AF_UNIX)
connection.connect(os.environ["ONEBIT_SOCKET"])
connection.sendall(environment + b"\0\0" + arguments)
connection.shutdown(_socket.SHUT_WR)
sys.exit(0 if connection.recv(1) == b"0" else 1)
