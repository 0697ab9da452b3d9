"""GitHub's REST API for one repository: paging, rate limits and retries."""

import logging
import re
from collections.abc import Iterator
from itertools import count
from time import sleep, time
from typing import Any, Self
from urllib.parse import quote

import httpx2

from assay.errors import InputError
from assay_site.addresses import works_only_locally
from rounds.providers.keys import api_key, setting, without_key

logger = logging.getLogger(__name__)

PUBLIC_API = "https://api.github.com"
API_VERSION = "2022-11-28"
TIMEOUT_SECONDS = 30
RETRY_SECONDS = (1.0, 2.0, 4.0)
#: For one request, over all the times that it is turned away.
LONGEST_WAIT = 900
MOST_RATE_LIMITS = 6
MOST_PAGES = 100


class GitHubError(InputError):
    """GitHub refused a request, or could not be reached, in which case `status` is 0."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_outage(self) -> bool:
        """The request may or may not have taken effect."""
        return self.status == 0 or self.status >= 500


class GitHub:
    """Paths are relative to the repository, as in `issues/7/comments`."""

    def __init__(self, repository: str) -> None:
        self.repository = repository
        self.url = (setting("GITHUB_API_URL") or PUBLIC_API).rstrip("/")
        self.token = api_key("GITHUB_TOKEN", sent_to="GITHUB_API_URL")
        if not re.fullmatch(r"https?://[\w.\[\]:-]+(/\S*)?", self.url):
            raise InputError(f"GITHUB_API_URL must be an address such as {PUBLIC_API}.")
        if not self.token:
            raise InputError(
                "GITHUB_TOKEN is not set. In a workflow, pass it to this step under `env`, as the "
                "file from `assay init --github` does."
            )
        self._writers: dict[str, bool] = {}
        self._client = httpx2.Client(
            base_url=f"{self.url}/repos/{repository}/",
            headers={
                "Accept": "application/vnd.github+json",
                "Authorization": f"Bearer {self.token}",
                "User-Agent": "assay",
                "X-GitHub-Api-Version": API_VERSION,
            },
            timeout=TIMEOUT_SECONDS,
            trust_env=not works_only_locally(self.url),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.close()

    def may_write(self, login: str) -> bool:
        """GitHub reports the maintain role as write, and triage as read."""
        if login not in self._writers:
            found = self.find(f"collaborators/{quote(login, safe='')}/permission") or {}
            self._writers[login] = found.get("permission") in ("admin", "write")
        return self._writers[login]

    def tip(self, branch: str) -> str | None:
        found = self.find(f"git/ref/heads/{quote(branch)}")
        return found["object"]["sha"] if found else None

    def get(self, path: str, **query: Any) -> Any:
        return self._json(self._request("GET", path, params=query or None))

    def find(self, path: str, **query: Any) -> Any:
        """`get`, or None if there is no such thing."""
        try:
            return self.get(path, **query)
        except GitHubError as error:
            if error.status != 404:
                raise
            return None

    def pages(self, path: str, **query: Any) -> Iterator[Any]:
        response = self._request("GET", path, params=query | {"per_page": 100})
        for _ in range(MOST_PAGES):
            yield from self._json(response)
            if not (link := response.links.get("next")):
                return
            following = response.url.join(link["url"])
            if (following.scheme, following.netloc) != (response.url.scheme, response.url.netloc):
                raise GitHubError(f"The next page of {path} is not at {self.url}.", 400)
            response = self._request("GET", str(following))
        raise GitHubError(f"{path} has more than {MOST_PAGES} pages. Use a new issue.", 400)

    def post(self, path: str, body: dict[str, Any], *, repeatable: bool = True) -> Any:
        """Not `repeatable`: GitHub would accept it twice, so an outage is left to the caller."""
        return self._json(self._request("POST", path, repeatable, json=body))

    def patch(self, path: str, body: dict[str, Any]) -> Any:
        return self._json(self._request("PATCH", path, json=body))

    def delete(self, path: str) -> None:
        self._request("DELETE", path)

    def _request(
        self, method: str, path: str, repeatable: bool = True, **options: Any
    ) -> httpx2.Response:
        for pause in RETRY_SECONDS if repeatable else ():
            try:
                return self._within_limits(method, path, **options)
            except GitHubError as error:
                if not error.is_outage:
                    raise
                sleep(pause)
        return self._within_limits(method, path, **options)

    def _within_limits(self, method: str, path: str, **options: Any) -> httpx2.Response:
        waited = 0.0
        for refusals in count():
            try:
                response = self._client.request(method, path, **options)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                cause = without_key(str(error), self.token)
                raise GitHubError(f"GitHub could not be reached at {self.url}: {cause}") from None
            if (wait := _rate_limit_wait(response, refusals)) is None:
                break
            if (waited := waited + wait) > LONGEST_WAIT or refusals >= MOST_RATE_LIMITS:
                raise GitHubError(
                    f"GitHub's rate limit is used up for about {wait / 60:.0f} more minutes. "
                    "Run this again then: it goes on from where it stopped.",
                    429,
                )
            logger.warning("GitHub's rate limit was reached. Waiting %.0f s.", wait)
            sleep(wait)
        if not response.is_success:
            said = without_key(_message(response), self.token)
            raise GitHubError(
                f"GitHub answered {response.status_code} to {method} {response.url.path}: {said}"
                + _advice(response.status_code, said),
                response.status_code,
            )
        return response

    def _json(self, response: httpx2.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise GitHubError(
                f"{self.url} did not answer in JSON. Check GITHUB_API_URL.", 400
            ) from None


def _rate_limit_wait(response: httpx2.Response, refusals: int) -> float | None:
    """Seconds to wait, in the order that GitHub's documentation gives. None: not a rate limit."""
    if response.status_code not in (403, 429):
        return None
    headers = response.headers
    if (after := headers.get("retry-after", "")).isdecimal():
        return float(after)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time(), 0) + 1
    if response.status_code == 429 or "rate limit" in _message(response).lower():
        return 60.0 * 2**refusals
    return None


def _message(response: httpx2.Response) -> str:
    try:
        body = response.json()
        details = [e.get("message") if isinstance(e, dict) else e for e in body.get("errors", ())]
        said = ". ".join(str(part).rstrip(".") for part in [body["message"], *details] if part)
    except (ValueError, KeyError, TypeError, AttributeError):
        said = response.reason_phrase
    return f"{said[:500]}."


def _advice(status: int, said: str) -> str:
    if status == 401:
        return " Check GITHUB_TOKEN."
    if "not accessible" in said:
        return " The token needs write permission on contents, issues and pull-requests."
    return ""
