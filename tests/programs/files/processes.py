import os
import select
import socket
import subprocess

from _attempt import attempt

print(subprocess.run(["sh", "-c", "cat; echo $X >&2; exit 3"], input="in", env={"X": "x", "PATH": os.defpath}, capture_output=True, text=True))
print(attempt(subprocess.run, ["no such program"]), attempt(subprocess.run, ["true"], cwd="/no/such/folder"), os.system("exit 1"))

with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname(), timeout=0.05) as client:
    peer, address = server.accept()
    with peer:
        print(address == client.getsockname(), attempt(client.recv, 1), select.select([peer], [], [], 0))
        client.sendall(b"ping\n")
        print(select.select([peer], [], [], 5)[0] == [peer], peer.makefile().readline(), peer.getsockopt(socket.SOL_SOCKET, socket.SO_TYPE))
print(socket.inet_aton("127.1"), socket.inet_ntop(socket.AF_INET6, bytes(15) + b"\1"), socket.getaddrinfo("127.0.0.1", 80, type=socket.SOCK_STREAM))
