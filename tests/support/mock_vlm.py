"""A stand-in for vLLM's OpenAI API, on a loopback port."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "Qwen/Qwen3-VL-8B-Instruct-FP8"


def completion(content, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {"object": "chat.completion", "model": MODEL, "choices": [choice]}


def answer(finding="stopped_vehicle", observation="A red truck stands on the shoulder.", **changes):
    form = {"observation": observation, "vehicles": ["red truck"], "finding": finding, "cause_or_consequence": ""}
    return completion(json.dumps(form | changes))


def refusal(status, message):
    return status, {"error": {"message": message, "type": "Error", "param": None, "code": status}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.listings += 1
        self.reply(*(self.server.models if self.path == "/v1/models" else (404, {"detail": "Not Found"})))

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(self)
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        with suppress(ConnectionError):
            if reply := reply(self) if callable(reply) else reply:
                self.reply(*reply)

    def reply(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in [("Content-Length", len(data)), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@contextmanager
def mock_vlm(*replies):
    """Gives the replies in turn, the last for ever. Each is (status, body), or a function of the request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.replies = list(replies) or [answer()]
        server.models = 200, {"object": "list", "data": [{"id": MODEL, "max_model_len": 16384}]}
        server.requests, server.listings, server.closing = [], 0, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def silence(request):
    request.server.closing.wait()
