"""Cameras and a bucket on loopback: mediamtx, FFmpeg as a publisher, a web server, and SeaweedFS."""

import json
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.processes import Server, free_port, listening, program

USERNAME, PASSWORD = "viewer", "p@ss#w0rd&x"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def mediamtx(folder):
    """Anyone may publish, and only `USERNAME` may read. `tls_url` has a self-signed certificate."""
    port, tls_port = free_port(), free_port()
    key, certificate = folder / "server.key", folder / "server.crt"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([program("openssl"), *request, "-keyout", key, "-out", certificate], check=True, **QUIET)
    settings = {
        **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
        "rtspTransports": ["tcp"],
        "rtspEncryption": "optional",
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspsAddress": f"127.0.0.1:{tls_port}",
        "rtspServerKey": str(key),
        "rtspServerCert": str(certificate),
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USERNAME, "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    command = [program("mediamtx"), folder / "mediamtx.yml"]
    server = Server(f"rtsp://127.0.0.1:{port}", command, listening(port), cwd=folder, **QUIET)
    server.tls_url = f"rtsps://127.0.0.1:{tls_port}"
    return server


def publisher(path, url, *options):
    """Plays a file in real time. `options` come before the input, such as -stream_loop -1."""
    command = [program("ffmpeg"), "-nostdin", "-re", *options, "-i", path, "-c", "copy"]
    return Server(url, [*command, "-f", "rtsp", "-rtsp_transport", "tcp", url], lambda: True, signal.SIGKILL, **QUIET)


def with_login(url):
    return url.replace("://", f"://{USERNAME}:{quote(PASSWORD, safe='')}@")


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        page = self.server.pages.get(self.path)
        with suppress(ConnectionError):
            if callable(page):
                page(self)
            else:
                self.answer(404 if page is None else 200, page or b"")

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def web_server(pages, host="127.0.0.1"):
    """Each page is its bytes, or a function of the request."""
    with ThreadingHTTPServer((host, 0), _Pages) as server:
        server.url, server.pages, server.requests = f"http://{host}:{server.server_port}", pages, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def s3_server(folder):
    """With an empty bucket. `environment` points VIBES at it, and `keys()` lists it."""
    login = {"aws_access_key_id": "test-key", "aws_secret_access_key": "test-secret"}
    identity = {"name": "vibes", "credentials": [{"accessKey": "test-key", "secretKey": "test-secret"}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity | {"actions": ["Admin"]}]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    url = f"http://127.0.0.1:{ports['s3.port']}"
    options = ports | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "dir": folder,
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": folder / "s3.sock",
        "filer.localSocket": folder / "filer.sock",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 30,
        "volume.minFreeSpace": "100MiB",
    }
    config = Config(retries={"total_max_attempts": 1}, proxies={})
    client = boto3.client("s3", endpoint_url=url, region_name="us-east-1", config=config, **login)

    def is_ready():
        with suppress(BotoCoreError, ClientError):
            with suppress(ClientError):
                client.create_bucket(Bucket="media")
            client.put_object(Bucket="media", Key="probe", Body=b"probe")
            return client.delete_object(Bucket="media", Key="probe")

    command = [program("weed"), "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    server = Server(url, command, is_ready, signal.SIGKILL, cwd=folder, **QUIET)
    server.keys = lambda: [entry["Key"] for entry in client.list_objects_v2(Bucket="media").get("Contents", [])]
    server.environment = {name.upper(): value for name, value in login.items()} | {
        "VIBES_S3_BUCKET": "media",
        "VIBES_S3_ENDPOINT": url,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    return server
