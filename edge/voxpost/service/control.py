"""The control socket's server. Each client has a thread, so none can hold up another."""

import fcntl
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from voxpost.base.errors import VoxpostError, describe
from voxpost.service import wire
from voxpost.service.hub import Hub
from voxpost.service.wire import Message, encode
from voxpost.settings.paths import JOIN_GROUP, make_private_folder, runtime_folder

log = logging.getLogger(__name__)

SEND_TIMEOUT_S = 30.0
FAREWELL_S = 1.0

Handler = Callable[[Message], Message]


class AlreadyRunningError(VoxpostError):
    pass


@contextmanager
def control_socket(handler: Handler, hub: Hub) -> Iterator[None]:
    """Answer requests with `handler`, and subscriptions from `hub`, while the block runs."""
    with _listening() as listener:
        server = _Server(listener, handler, hub)
        thread = threading.Thread(target=server.accept_all, name="control", daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.closing = True
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()
            hub.close()
            server.let_clients_finish()


@contextmanager
def _listening() -> Iterator[socket.socket]:
    folder = runtime_folder()
    path = folder / wire.SOCKET_NAME
    with ExitStack() as stack:
        try:
            lock = os.open(make_private_folder(folder), os.O_RDONLY)
            stack.callback(os.close, lock)
            # The kernel drops this lock when its holder dies, so a socket found now is stale.
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink(missing_ok=True)
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            with wire.socket_address(folder) as address:
                listener.bind(address)
        except BlockingIOError:
            raise AlreadyRunningError(f"Voxpost is already running in {folder}") from None
        except PermissionError:
            raise VoxpostError(f"{folder}: is not open to you; {JOIN_GROUP}") from None
        except OSError as error:
            raise VoxpostError(f"{path}: cannot be made: {error.strerror}") from None
        stack.callback(path.unlink, missing_ok=True)
        # Nobody can connect before `listen`, so there is no moment at which it is open to all.
        path.chmod(folder.stat().st_mode & 0o660)
        listener.listen(wire.MAX_CLIENTS)
        yield listener


class _Server:
    def __init__(self, listener: socket.socket, handler: Handler, hub: Hub) -> None:
        self.closing = False
        self._listener, self._handler, self._hub = listener, handler, hub
        self._clients: list[threading.Thread] = []

    def accept_all(self) -> None:
        while not self.closing:
            try:
                self._admit(self._listener.accept()[0])
            except OSError:
                time.sleep(0 if self.closing else 0.1)

    def let_clients_finish(self) -> None:
        deadline_s = time.monotonic() + FAREWELL_S
        for client in self._clients:
            client.join(max(0, deadline_s - time.monotonic()))

    def _admit(self, connection: socket.socket) -> None:
        self._clients = [client for client in self._clients if client.is_alive()]
        if len(self._clients) >= wire.MAX_CLIENTS:
            with connection:
                refusal = f"the service already has its limit of {wire.MAX_CLIENTS} clients"
                connection.send(encode({"error": refusal}), socket.MSG_DONTWAIT)
            return
        client = threading.Thread(target=self._serve, args=[connection], name="client", daemon=True)
        client.start()
        self._clients.append(client)

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            request = _read_line(connection)
            connection.settimeout(SEND_TIMEOUT_S)
            for line in self._replies(request):
                connection.sendall(line)

    def _replies(self, line: bytes) -> Iterator[bytes]:
        try:
            request = wire.decode_request(line)
            if request["command"] == "subscribe":
                yield from self._stream(request.get("topics"))
            else:
                yield encode({"reply": self._handler(request)})
        except (VoxpostError, OSError) as error:
            yield encode({"error": describe(error)})
        except Exception as error:
            # The error's text could quote a subject or a verdict, so only its kind is logged.
            log.error("a request failed with %s", type(error).__name__)
            yield encode({"error": f"the service could not do that: {error!r}"})

    def _stream(self, topics: object) -> Iterator[bytes]:
        if not isinstance(topics, list) or not all(topic in wire.TOPICS for topic in topics):
            raise VoxpostError(f"topics must be a list from {', '.join(wire.TOPICS)}")
        with self._hub.subscription(topics) as subscriber:
            yield encode({"reply": {"topics": topics}})
            while True:
                yield subscriber.next_line(wire.HEARTBEAT_S) or b"\n"


def _read_line(connection: socket.socket) -> bytes:
    """The request, or one byte more than its limit. The time limit covers the whole line."""
    received, deadline_s = b"", time.monotonic() + wire.REQUEST_TIMEOUT_S
    while b"\n" not in received and (room := wire.MAX_REQUEST_BYTES + 1 - len(received)):
        connection.settimeout(max(deadline_s - time.monotonic(), 1e-3))
        if not (piece := connection.recv(room)):
            break
        received += piece
    return received.partition(b"\n")[0]
