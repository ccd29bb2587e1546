"""A way to Redis on which the end of one transaction can be held up, as by a bad network."""

import re
import socket
import socketserver
import threading
from contextlib import suppress

_WRITES_COUNTS = re.compile(rb"HSET\r\n\$\d+\r\n\S+:buckets\r\n")
_EXEC = b"*1\r\n$4\r\nEXEC\r\n"
_CHUNK, _OVERLAP = 1 << 20, 200


class Delay:
    """One transaction is `held`, then `released` by the caller, then `answered` by Redis."""

    def __init__(self):
        self.held, self.released, self.answered = (threading.Event() for _ in range(3))


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, redis_port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.redis_port, self.url = redis_port, f"redis://127.0.0.1:{self.server_address[1]}/0"
        self.delays = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def delay_next_counts(self):
        self.delays.append(delay := Delay())
        return delay


class _Connection(socketserver.BaseRequestHandler):
    _awaiting = None

    def handle(self):
        address = "127.0.0.1", self.server.redis_port
        with suppress(OSError), socket.create_connection(address) as redis:
            for end in redis, self.request:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = threading.Thread(target=self._pass_answers, args=[redis], daemon=True)
            answers.start()
            with suppress(OSError):
                self._pass_commands(redis)
            redis.shutdown(socket.SHUT_WR)
            answers.join()

    def _pass_commands(self, redis):
        tail = b""
        while data := self.request.recv(_CHUNK):
            if self.server.delays and _WRITES_COUNTS.search(tail + data):
                with suppress(IndexError):  # another connection was first
                    data = self._hold_the_end(redis, data, self.server.delays.pop())
            redis.sendall(data)
            tail = data[-_OVERLAP:]

    def _hold_the_end(self, redis, data, delay):
        while not data.endswith(_EXEC) and (more := self.request.recv(_CHUNK)):
            data += more
        redis.sendall(data.removesuffix(_EXEC))
        delay.held.set()
        delay.released.wait()
        self._awaiting = delay
        return _EXEC

    def _pass_answers(self, redis):
        with suppress(OSError):
            while data := redis.recv(_CHUNK):
                if self._awaiting:
                    self._awaiting.answered.set()
                self.request.sendall(data)
        with suppress(OSError):
            self.request.shutdown(socket.SHUT_RDWR)
