"""A stateful GitHub on loopback: one repository, whose git data is a real bare repository."""

import base64
import itertools
import json
import os
import re
import subprocess
import tempfile
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.rounds.github import contract

REPOSITORY = "acme/shop"
TOKEN = "ghs_stand_in_token_0123456789"
ACTIONS = "github-actions[bot]"
IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
}


def git(folder, *arguments, feed=b"", **variables):
    environment = os.environ | IDENTITY | {"GIT_CONFIG_GLOBAL": os.devnull} | variables
    command = ["git", "-C", folder, *arguments]
    return subprocess.run(
        command, input=feed, env=environment, capture_output=True, check=True
    ).stdout


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.answer = (status, {"message": message}, headers or {})


@dataclass
class Fault:
    """Answers `times` matching requests so. `after`: each takes effect all the same."""

    request: str
    status: int
    message: str = "Server Error"
    headers: dict = field(default_factory=dict)
    times: int = 1
    after: bool = False


class StandIn:
    def __init__(self, bare):
        self.bare, self.lock = bare, threading.RLock()
        self.permissions = {"wendy": "write", "ada": "admin", "tom": "read"}
        self.poster, self.private, self.page_size = ACTIONS, False, 100
        self.largest_content = 2**20
        self.comments, self.pulls, self.requests, self.faults, self.breaches = [], [], [], [], []
        #: Called with each request before it is served.
        self.meanwhile = lambda request: None
        self._ticks = itertools.count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    # What people do, and the events that follow.

    def label(self, body="", by="wendy", issue=7, name="assay"):
        return "issues", self._event("labeled", by, issue, body) | {"label": {"name": name}}

    def reply(self, body, by="wendy", issue=7):
        comment = self.add_comment(issue, by, body)
        return "issue_comment", self._event("created", by, issue, "") | {"comment": dict(comment)}

    def add_comment(self, issue, by, body):
        with self.lock:
            now = self.now()
            comment = {"id": 1000 + next(self._ticks), "issue": issue, "user": user(by)}
            self.comments.append(comment | {"body": body, "created_at": now, "updated_at": now})
            return self.comments[-1]

    def now(self):
        moment = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(self._ticks))
        return f"{moment:%Y-%m-%dT%H:%M:%SZ}"

    def _event(self, action, by, issue, body):
        address = f"https://github.example/{REPOSITORY}/issues/{issue}"
        return {
            "action": action,
            "sender": user(by),
            "issue": {"number": issue, "title": "$(touch pwned)", "body": body or None}
            | {"html_url": address, "updated_at": self.now()},
            "repository": {"full_name": REPOSITORY, "default_branch": "main"}
            | {"private": self.private, "clone_url": f"{self.url}/clone"},
        }

    # What tests look at.

    def said(self, start="", issue=7):
        own = (c for c in self.comments if c["issue"] == issue and "<!-- assay:" in c["body"])
        return [
            c["body"]
            for c in own
            if c["user"]["login"] == self.poster and c["body"].startswith(start)
        ]

    def git(self, *arguments, **options):
        return git(self.bare, *arguments, **options).decode().strip()

    def scoreboard(self):
        return git(self.bare, "show", "assay-scoreboard:scoreboard.json")

    @property
    def writes(self):
        return [request for request in self.requests if not request.startswith("GET")]

    # The API.

    def answer(self, method, path, query, body):
        route = unquote(path).removeprefix(f"/repos/{REPOSITORY}/")
        request = f"{method} {route}"
        if contract.description():
            self.breaches += [
                f"{request}: {b}" for b in contract.breaches(method, path, query, body)
            ]
        with self.lock:
            self.requests.append(request)
            self.meanwhile(request)
            fault = next((f for f in self.faults if f.times and re.match(f.request, request)), None)
            if not fault or fault.after:
                answer = self._route(request, query, body)
            if fault:
                fault.times -= 1
                raise Refusal(fault.status, fault.message, fault.headers)
            return answer

    def _route(self, request, query, body):
        for pattern, serve in (
            (r"GET collaborators/(.+)/permission", self._permission),
            (r"GET issues/(\d+)/comments", self._list_comments),
            (r"POST issues/(\d+)/comments", self._create_comment),
            (r"DELETE issues/comments/(\d+)", self._delete_comment),
            (r"GET git/ref/(.+)", self._ref),
            (r"POST git/refs", self._create_ref),
            (r"PATCH git/refs/(.+)", self._update_ref),
            (r"GET git/commits/(\w+)", self._commit),
            (r"POST git/commits", self._create_commit),
            (r"POST git/trees", self._create_tree),
            (r"GET git/blobs/(\w+)", self._blob),
            (r"POST git/blobs", self._create_blob),
            (r"GET contents/(.+)", self._content),
            (r"GET pulls", self._list_pulls),
            (r"POST pulls", self._create_pull),
        ):
            if found := re.fullmatch(pattern, request):
                content = serve(query if body is None else body, *found.groups())
                status = {"POST": 201, "DELETE": 204}.get(request.split()[0], 200)
                return (status, *content) if isinstance(content, tuple) else (status, content, {})
        raise Refusal(404, "Not Found")

    def _sha(self, name, status=404):
        try:
            return self.git("rev-parse", "--verify", name)
        except subprocess.CalledProcessError:
            raise Refusal(status, "Not Found") from None

    def _permission(self, _, login):
        if login not in self.permissions:
            raise Refusal(404, "Not Found")
        return {"permission": self.permissions[login], "role_name": "custom"}

    def _list_comments(self, query, issue):
        size, page = min(int(query.get("per_page", 30)), self.page_size), int(query.get("page", 1))
        comments = [comment for comment in self.comments if comment["issue"] == int(issue)]
        following = f"{self.url}/repos/{REPOSITORY}/issues/{issue}/comments"
        link = {"Link": f'<{following}?per_page={size}&page={page + 1}>; rel="next"'}
        return comments[(page - 1) * size : page * size], link if len(
            comments
        ) > page * size else {}

    def _create_comment(self, given, issue):
        if len(given["body"]) > 65_536:
            raise Refusal(422, "Body is too long (maximum is 65536 characters)")
        return self.add_comment(int(issue), self.poster, given["body"])

    def _delete_comment(self, _, number):
        self.comments = [comment for comment in self.comments if comment["id"] != int(number)]

    def _ref(self, _, ref):
        return {"ref": f"refs/{ref}", "object": {"type": "commit", "sha": self._sha(f"refs/{ref}")}}

    def _create_ref(self, given):
        if self.git("for-each-ref", given["ref"]):
            raise Refusal(422, "Reference already exists")
        self.git("update-ref", given["ref"], given["sha"])
        return self._ref(None, given["ref"].removeprefix("refs/"))

    def _update_ref(self, given, ref):
        if not given.get("force") and self.git("rev-list", f"{given['sha']}..refs/{ref}"):
            raise Refusal(422, "Update is not a fast forward")
        self.git("update-ref", f"refs/{ref}", given["sha"])
        return self._ref(None, ref)

    def _commit(self, _, sha):
        return {"sha": sha, "tree": {"sha": self._sha(f"{sha}^{{tree}}")}}

    def _create_commit(self, given):
        parents = [part for sha in given.get("parents", ()) for part in ("-p", sha)]
        message = given["message"].encode()
        return {"sha": self.git("commit-tree", given["tree"], *parents, feed=message)}

    def _create_tree(self, given):
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            self.git("read-tree", given.get("base_tree", "--empty"), **index)
            lines = []
            for entry in given["tree"]:
                if "content" in entry:
                    entry["sha"] = self._create_blob(entry)["sha"]
                if entry["sha"] is None:
                    self._sha(f"{given['base_tree']}:{entry['path']}", status=422)
                mode, sha = (entry["mode"], entry["sha"]) if entry["sha"] else ("0", "0" * 40)
                lines.append(f"{mode} {sha}\t{entry['path']}\0")
            self.git("update-index", "-z", "--index-info", feed="".join(lines).encode(), **index)
            return {"sha": self.git("write-tree", **index)}

    def _blob(self, _, sha):
        content = base64.encodebytes(git(self.bare, "cat-file", "blob", sha)).decode()
        return {"sha": sha, "encoding": "base64", "content": content}

    def _create_blob(self, given):
        is_base64, text = given.get("encoding") == "base64", given["content"]
        content = base64.b64decode(text) if is_base64 else text.encode()
        return {"sha": self.git("hash-object", "-w", "--stdin", feed=content)}

    def _content(self, query, path):
        blob = self._blob(None, self._sha(f"{query['ref']}:{path}"))
        is_large = len(blob["content"]) > self.largest_content
        return blob | {"encoding": "none", "content": ""} if is_large else blob

    def _list_pulls(self, query):
        state = query.get("state", "open")
        pulls = [pull for pull in self.pulls if state in ("all", pull["state"])]
        return [pull for pull in pulls if query["head"] == f"acme:{pull['head']['ref']}"]

    def _create_pull(self, given):
        if self._list_pulls({"head": f"acme:{given['head']}"}) or len(given["body"]) > 65_536:
            raise Refusal(422, "Validation Failed")
        self._sha(f"refs/heads/{given['base']}", status=422)
        head = {"ref": given["head"], "sha": self._sha(f"refs/heads/{given['head']}", status=422)}
        address = f"https://github.example/{REPOSITORY}/pull/{100 + len(self.pulls)}"
        self.pulls.append(given | {"head": head, "state": "open", "html_url": address})
        return self.pulls[-1]


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def serve(self):
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if url.path.startswith("/clone/"):
            return self.serve_git(stand_in, url.path.removeprefix("/clone/"))
        try:
            if self.headers["Authorization"] != f"Bearer {TOKEN}":
                raise Refusal(401, "Bad credentials")
            query, body = dict(parse_qsl(url.query)), json.loads(sent) if sent else None
            status, content, headers = stand_in.answer(self.command, url.path, query, body)
        except Refusal as refusal:
            status, content, headers = refusal.answer
        self.send(status, b"" if content is None else json.dumps(content).encode(), headers)

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def serve_git(self, stand_in, path):
        """git's plain-file protocol, for the holder of the token."""
        basic = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {basic}":
            return self.send(403, b"", {})
        if path == "info/refs":
            stand_in.git("update-server-info")
        file = stand_in.bare / path
        self.send(*((200, file.read_bytes()) if file.is_file() else (404, b"")), {})

    def send(self, status, content, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
