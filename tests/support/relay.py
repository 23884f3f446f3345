"""Stands before a server on 127.0.0.1, and spoils the Nth reply of any protocol."""

import contextlib
import select
import socket
import socketserver
import threading
from typing import Self


class Relay(socketserver.ThreadingTCPServer):
    """A reply is whatever the server says after the client has spoken."""

    daemon_threads = True

    def __init__(self, server_port: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.server_port, self.port = server_port, self.server_address[1]
        self.released = threading.Event()
        self.connections = 0
        self.spoil(0)

    def spoil(self, target: int, mishap: str = "cut") -> None:
        """With "cut", half of that reply arrives. With "stall", none does, nor any later one."""
        self.replies, self.target, self.mishap = 0, target, mishap

    def is_spoiled(self) -> bool:
        return 0 < self.target <= self.replies

    def carry(self, client: socket.socket, server: socket.socket) -> None:
        asked = True  # some servers speak first
        while True:
            speaker = select.select([client, server], [], [])[0][0]
            if not (said := speaker.recv(1 << 16)):
                return
            if speaker is client:
                server.sendall(said)
                asked = True
                continue
            self.replies += asked
            if self.mishap == "stall" and self.is_spoiled():
                self.released.wait()
                return
            if asked and self.replies == self.target:
                client.sendall(said[: len(said) // 2])
                return
            client.sendall(said)
            asked = False

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        self.connections += 1
        address = ("127.0.0.1", self.server_port)
        with contextlib.suppress(OSError), socket.create_connection(address) as server:
            self.carry(request, server)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.released.set()
        self.shutdown()
        self.server_close()
