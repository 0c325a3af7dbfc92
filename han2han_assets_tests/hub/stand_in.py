"""A loopback server that answers as the Hub, its Xet storage and GitHub do, with faults on request."""

import base64
import hashlib
import json
import re
import socket
import tempfile
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from han2han_assets.inputs.addresses import Address, is_commit
from han2han_assets_tests.support import PATIENCE

DATASETS, MODELS, GITHUB = "hf://datasets/", "hf://", "github://"
TOKEN = "hf_stand_in_may_write"
READ_TOKEN = "hf_stand_in_may_read"
XET_TOKEN = "xet_stand_in_access"
SIGNATURE = "stand_in_signature"  # in the query of a storage URL

# Faults other than an HTTP status or an `Answer`.
DROP = "the connection closes with no answer"
CUT = "the connection closes halfway through the body"
SHORT = "half the body arrives, announced as the whole"
GARBLED = "the body has the right size and wrong bytes"
FLIPPED = "the last bit of the body is wrong"
STALL = "half the body arrives, and then nothing until the client hangs up"

_LARGE = 1000  # bytes from which a file's ETag is its SHA-256, as with Git LFS
_CHUNK = 1 << 16  # bytes


@dataclass
class Repository:
    commits: dict = field(default_factory=dict)  # hash: {path: bytes}
    branches: dict = field(default_factory=dict)
    private: bool | None = None  # None: not reported
    gated: bool = False
    xet: int = 0  # the version of Xet that holds its large files, if any; version 2 knows no SHA-256

    @property
    def files(self):
        return self.commits[self.branches["main"]]

    def commit(self, files, *, branch="main", sha=None):
        """Add or replace files, and delete those that are None."""
        parent = self.branches.get(branch, "")
        sha = sha or hashlib.sha1(f"{parent}{branch}{sorted(files)}".encode()).hexdigest()
        merged = self.commits.get(parent, {}) | files
        self.commits[sha] = {path: content for path, content in merged.items() if content is not None}
        self.branches[branch] = sha
        return sha


@dataclass
class Request:
    method: str
    path: str
    token: str | None
    body: bytes
    start: int  # of the range of bytes that it asks for


class Answer(Exception):
    def __init__(self, status, body=b"", **headers):
        self.status = status
        self.body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}


class StandIn:
    """Use it in a `with` block, and give `environment()` to the process that is to talk to it."""

    def __init__(self):
        self.repositories = {}  # by root and name
        self.requests = []
        self._faults = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.xet_url = f"{self.url}/xet"
        self._in_xet = {}  # contents by Xet hash

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def stop(self):
        """Refuse connections, but keep the port from any other test's server."""
        self.__exit__()
        self._server.socket = socket.socket()
        self._server.server_bind()

    def environment(self, home):
        return {
            "HF_ENDPOINT": self.url,
            "HAN2HAN_GITHUB_ENDPOINT": f"{self.url}/github",
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_ASSETS_CACHE": str(home / "assets"),
            "HF_DATASETS_CACHE": str(home / "datasets"),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_TOKEN": "",
            "HF_HUB_OFFLINE": "",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_XET": "0",
            "HF_XET_CACHE": str(home / "xet"),
            "HF_XET_TELEMETRY_ENABLED": "0",
            "HF_XET_CLIENT_RETRY_MAX_ATTEMPTS": "1",
            "HF_XET_CLIENT_RETRY_BASE_DELAY": "1ms",
            "HF_HUB_ETAG_TIMEOUT": str(PATIENCE),
            "HF_HUB_DOWNLOAD_TIMEOUT": str(PATIENCE),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def add(self, name, files, *, root=DATASETS, sha=None, license=None, **traits):
        card = {"README.md": f"---\nlicense: {json.dumps(license)}\n---\n".encode()} if license else {}
        repository = self.repositories[root, name] = Repository(**traits)
        repository.commit(files | card, sha=sha)
        return repository

    def serve(self, contents):
        """Serve bytes under a recipe's addresses and tokenizer ids, at the commits that they name."""
        for name, content in contents.items():
            file = Address.of_tokenizer("", name)
            repository = self.repositories.setdefault((file.root, file.repository), Repository())
            repository.commit({file.path: content}, sha=file.revision if is_commit(file.revision) else None)

    def fail(self, pattern, *faults, always=False):
        """Meet the next requests whose `METHOD path` matches with these faults."""
        self._faults.append((pattern, list(faults), always))

    def heal(self):
        self._faults.clear()

    @property
    def downloads(self):
        is_file = re.compile(r"/resolve/|^/xet/chunks/|^/github/(?!repos/)").search
        return [request.path for request in self.requests if request.method == "GET" and is_file(request.path)]

    @property
    def writes(self):
        return [request for request in self.requests if request.method not in ("GET", "HEAD")]

    def fault_for(self, request):
        for pattern, faults, always in self._faults:
            if faults and re.search(pattern, f"{request.method} {request.path}"):
                return faults[0] if always else faults.pop(0)
        return None

    def answer(self, request):
        name = r"([^/]+/[^/]+)"
        routes = {
            rf"(?:GET|HEAD) /(datasets/)?{name}/resolve/([^/]+)/(.+)": self._file,
            rf"GET /api/(datasets|models)/{name}(?:/revision/([^/]+))?": self._description,
            rf"GET /api/datasets/{name}/tree/([^/]+)": self._tree,
            rf"GET /api/datasets/{name}/xet-(?:read|write)-token/([^/]+)": self._xet_token,
            r"GET /xet/v1/reconstructions/(\w+)": self._reconstruction,
            r"GET /xet/chunks/(\w+)": lambda _, xet_hash: Answer(206, b"".join(_chunks(self._in_xet[xet_hash]))),
            r"POST /api/validate-yaml": lambda _: Answer(200, {}),
            r"POST /api/repos/create": self._create,
            rf"POST /api/datasets/{name}/preupload/main": self._preupload,
            r"POST /datasets/.+/info/lfs/objects/batch": self._lfs_batch,
            rf"POST /api/datasets/{name}/commit/main": self._commit,
            rf"GET /github/repos/{name}/commits/([^/]+)": self._github_commit,
            rf"(?:GET|HEAD) /github/{name}/([^/]+)/(.+)": self._github_file,
        }
        try:
            for pattern, route in routes.items():
                if found := re.fullmatch(pattern, f"{request.method} {request.path}"):
                    return route(request, *(part and unquote(part) for part in found.groups()))
        except Answer as refusal:
            return refusal
        return Answer(404)

    def _open(self, request, name, revision=None, root=DATASETS):
        repository = self.repositories.get((root, name))
        if not repository or (repository.private and request.token not in (TOKEN, READ_TOKEN)):
            raise Answer(404, X_Error_Code="RepoNotFound")
        revision = "main" if revision in (None, "HEAD") else revision
        if (sha := repository.branches.get(revision, revision)) not in repository.commits:
            raise Answer(404, X_Error_Code="RevisionNotFound")
        return repository, sha

    def _file(self, request, is_dataset, name, revision, path):
        repository, sha = self._open(request, name, revision, DATASETS if is_dataset else MODELS)
        _require_access(request, repository)
        if (content := repository.commits[sha].get(path)) is None:
            raise Answer(404, X_Error_Code="EntryNotFound", X_Repo_Commit=sha)
        headers = {"X_Repo_Commit": sha, "ETag": f'"{_etag(content)}"'}
        if repository.xet and len(content) >= _LARGE:
            self._in_xet[xet_hash := _xet_hash(content)] = content
            headers |= {
                "X_Xet_Hash": xet_hash,
                "X_Xet_Refresh_Route": f"{self.url}/api/datasets/{name}/xet-read-token/{sha}",
                "X_Linked_Etag": f'"{xet_hash if repository.xet == 2 else _etag(content)}"',
                "X_Linked_Size": len(content),
            }
        return Answer(200, content, **headers)

    def _xet_token(self, request, name, revision):
        _require_access(request, self._open(request, name, revision)[0])
        expiry = 1 << 32
        return Answer(
            200,
            {"casUrl": self.xet_url, "accessToken": XET_TOKEN, "exp": expiry},
            X_Xet_Cas_Url=self.xet_url,
            X_Xet_Access_Token=XET_TOKEN,
            X_Xet_Token_Expiration=expiry,
        )

    def _reconstruction(self, request, xet_hash):
        """A file is one run of chunks, stored under the file's own hash."""
        if request.token != XET_TOKEN:
            raise Answer(401)
        content = self._in_xet[xet_hash]
        if request.start >= len(content):
            raise Answer(416)
        chunks = _chunks(content)
        run = {"range": {"start": 0, "end": len(chunks)}}
        place = {
            "url": f"{self.xet_url}/chunks/{xet_hash}?signature={SIGNATURE}",
            "url_range": {"start": 0, "end": sum(map(len, chunks)) - 1},
        }
        terms = [run | {"hash": xet_hash, "unpacked_length": len(content)}]
        plan = {"offset_into_first_range": request.start, "terms": terms, "fetch_info": {xet_hash: [run | place]}}
        return Answer(200, plan)

    def _description(self, request, kind, name, revision):
        repository, sha = self._open(request, name, revision, DATASETS if kind == "datasets" else MODELS)
        visibility = {} if repository.private is None else {"private": repository.private}
        return Answer(200, {"id": name, "sha": sha} | visibility)

    def _tree(self, request, name, revision):
        repository, sha = self._open(request, name, revision)
        entries = []
        for path, content in repository.commits[sha].items():
            entries.append(entry := {"type": "file", "path": path, "oid": _etag(content), "size": len(content)})
            if repository.xet and len(content) >= _LARGE:
                entry["xetHash"] = _xet_hash(content)
                self._in_xet[entry["xetHash"]] = content
                if repository.xet == 1:
                    entry["lfs"] = {"oid": _etag(content), "size": len(content), "pointerSize": 130}
        return Answer(200, entries)

    def _create(self, request):
        _require_writer(request)
        asked = json.loads(request.body)
        if (DATASETS, name := f"{asked['organization']}/{asked['name']}") in self.repositories:
            raise Answer(409)
        self.add(name, {".gitattributes": b"*.parquet binary\n"}, private=asked.get("visibility") == "private")
        return Answer(200, {"url": f"{self.url}/datasets/{name}"})

    def _preupload(self, request, name):
        _require_writer(request)
        mode = {"uploadMode": "lfs" if self._open(request, name)[0].xet else "regular", "shouldIgnore": False}
        return Answer(200, {"files": [mode | {"path": file["path"]} for file in json.loads(request.body)["files"]]})

    def _lfs_batch(self, request):
        """Only failing uploads can be tested: nothing answers at this URL, nor at Xet's routes for uploads."""
        actions = {"upload": {"href": f"{self.url}/lfs?signature={SIGNATURE}"}}
        return Answer(200, {"objects": [file | {"actions": actions} for file in json.loads(request.body)["objects"]]})

    def _commit(self, request, name):
        _require_writer(request)
        repository, parent = self._open(request, name)
        header, *changes = (json.loads(line) for line in request.body.splitlines())
        if header["value"].get("parentCommit", parent) != parent:
            raise Answer(412)
        sha = repository.commit(
            {
                change["value"]["path"]: base64.b64decode(change["value"]["content"])
                if change["key"] == "file"
                else None
                for change in changes
            }
        )
        return Answer(200, {"commitUrl": f"{self.url}/datasets/{name}/commit/{sha}", "commitOid": sha})

    def _github_commit(self, request, name, revision):
        return Answer(200, self._on_github(request, name, revision)[1].encode())

    def _github_file(self, request, name, revision, path):
        repository, sha = self._on_github(request, name, revision)
        return Answer(200, repository.commits[sha][path]) if path in repository.commits[sha] else Answer(404)

    def _on_github(self, request, name, revision):
        try:
            return self._open(request, name, revision, GITHUB)
        except Answer:
            raise Answer(404) from None


def _require_access(request, repository):
    if repository.gated and request.token != TOKEN:
        raise Answer(403 if request.token else 401, X_Error_Code="GatedRepo")


def _require_writer(request):
    if request.token != TOKEN:
        raise Answer(403 if request.token == READ_TOKEN else 401)


def _etag(content):
    if len(content) >= _LARGE:
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _xet_hash(content):
    import hf_xet  # only now, since it opens a log in the cache that the environment names

    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        return hf_xet.hash_files([file.name])[0].hash


def _chunks(content):
    """Uncompressed, so that each header gives the same length twice."""
    pieces = (content[start : start + _CHUNK] for start in range(0, len(content), _CHUNK))
    return [(b"\0" + len(piece).to_bytes(3, "little")) * 2 + piece for piece in pieces]


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # for requests side by side


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        stand_in = self.server.stand_in
        token = self.headers.get("Authorization", "").removeprefix("Bearer ") or None
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").partition("-")[0])
        request = Request(self.command, urlsplit(self.path).path, token, body, start)
        stand_in.requests.append(request)
        if (fault := stand_in.fault_for(request)) == DROP:
            return
        if isinstance(fault, int):
            fault = Answer(fault, b"<html>Sorry</html>", Content_Type="text/html")
        answer = fault if isinstance(fault, Answer) else stand_in.answer(request)
        half = answer.body[: len(answer.body) // 2]
        flipped = answer.body[:-1] + bytes(byte ^ 1 for byte in answer.body[-1:])
        bodies = {CUT: half, STALL: half, SHORT: half, GARBLED: answer.body[::-1], FLIPPED: flipped}
        sent = bodies.get(fault, answer.body)
        self.send_response(answer.status)
        for name, value in (answer.headers | {"Content-Length": len(half if fault == SHORT else answer.body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(sent)
        if fault == STALL:
            self.rfile.read()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass
