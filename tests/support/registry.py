"""A stand-in for Confluent's Schema Registry, after its published REST interface."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

_NO_SCHEMA = 404, {"error_code": 40403, "message": "Schema not found"}
_NO_PAGE = 404, {"error_code": 404, "message": "HTTP 404 Not Found"}


class Registry:
    def __init__(self, context=None):
        self.entries, self.requests = [], []
        self.failure, self.authorization, self.lists = None, None, True
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.registry = self
        if context:
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(context)}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def register(self, subject, body):
        versions = [it for it in self.entries if it["subject"] == subject]
        if same := [it for it in versions if it["schema"] == body["schema"]]:
            return same[0]
        entry = {"subject": subject, "version": len(versions) + 1, "schema": body["schema"]}
        entry |= {"id": 100_001 + len(self.entries), "guid": str(uuid.uuid4())}
        # A registry leaves out what is the default.
        entry |= {
            k: body[k]
            for k in ("schemaType", "references")
            if body.get(k) not in (None, [], "AVRO")
        }
        self.entries.append(entry)
        return entry

    def get(self, parts, query):
        match parts:
            case ["schemas", "types"]:
                return 200, ["JSON", "PROTOBUF", "AVRO"]
            case ["schemas"] if self.lists:
                return 200, self.entries[int(query["offset"][0]) :][:2]
            case ["schemas", "ids" | "guids" as kind, wanted]:
                found = [it for it in self.entries if str(it[kind[:-1]]) == wanted]
            case ["subjects", subject, "versions", version]:
                found = [it for it in self.entries if it["subject"] == subject]
                found = found[int(version) - 1 :]
            case _:
                return _NO_PAGE
        if not found:
            return _NO_SCHEMA
        if found[0].get("schemaType") == "PROTOBUF" and query.get("format") != ["serialized"]:
            return 200, found[0] | {"schema": 'syntax = "proto3";\n'}
        return 200, found[0]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry = self.server.registry
        registry.requests.append(self.path)
        if registry.failure:
            self._answer(registry.failure, {"error_code": 50001, "message": "Error in the store"})
        elif self.headers["Authorization"] != registry.authorization:
            self._answer(401, {"error_code": 401, "message": "Unauthorized"})
        else:
            self._answer(*registry.get(self._parts(), parse_qs(urlsplit(self.path).query)))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._answer(200, self.server.registry.register(self._parts()[1], body))

    def _parts(self):
        return list(map(unquote, urlsplit(self.path).path.strip("/").split("/")))

    def _answer(self, status, answer):
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def registry():
    registry = Registry()
    yield registry
    registry.close()
