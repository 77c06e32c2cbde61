"""A clone of a hosted repository: which one it is, and sending its commits to the server."""

import io
import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING
from urllib.parse import unquote

from edge.client.checkout import Checkout
from edge.client.home import server_address
from edge.client.http import CallFailed
from edge.common import pkt_lines
from edge.common.cleaning import scrub_line

if TYPE_CHECKING:
    from edge.client.agwp import Client

_REMOTE = re.compile(
    r"(\S+)\t(https?://)(?:[^/]*@)?(\S+)/git/([^/\s]+/[^/\s]+?)(?:\.git)?/? \(\w+\)", re.IGNORECASE
)
_GIT_SECONDS = 120
# Checking a pack takes the server as long as about this many uploads.
_FEW_OBJECTS = 12
_UPLOADS_AT_ONCE = 4
_UPLOAD = "refs/uploads/proposal"
_ADVERTISED = re.compile(r"([0-9a-f]{40}) (?:refs/|\.have)")
_VERDICT = re.compile(rf"(ok|ng) {_UPLOAD}(.*)")
_LONGEST_CAUSE = 600


class UploadRefused(CallFailed):
    """In the server's words."""


def git_url(server_url: str, repo: str) -> str:
    return f"{server_url}/git/{repo}.git"


def hosted_remotes(checkout: Checkout, server_url: str) -> dict[str, str]:
    """The repository of each remote on that server. Another server's may have the same name."""
    listed = os.fsdecode(checkout.git("remote", "--verbose", timeout=_GIT_SECONDS) or b"")
    return {
        remote: unquote(repo).lower()
        for remote, scheme, address, repo in _REMOTE.findall(listed)
        if _is_at(scheme + address, server_url)
    }


def hosted_repos(checkout: Checkout, server_url: str) -> list[str]:
    """The repositories that the clone may stand for: `origin`'s, or else every remote's."""
    remotes = hosted_remotes(checkout, server_url)
    return [remotes["origin"]] if "origin" in remotes else sorted(set(remotes.values()))


def _is_at(url: str, server_url: str) -> bool:
    try:
        both = server_address(url), server_url
    except ValueError:
        return False
    return len({address.replace("//localhost:", "//127.0.0.1:") for address in both}) == 1


def local_commit(checkout: Checkout, revision: str) -> str:
    """Empty if the clone has no such commit."""
    asked = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return checkout.git_line("rev-parse", *asked, timeout=_GIT_SECONDS)


def commit_message(checkout: Checkout, commit: str) -> str:
    asked = ("--no-show-signature", "--encoding=UTF-8", "--format=%B", commit, "--")
    return (checkout.git("log", "-1", *asked) or b"").decode(errors="replace")


def stream_holds(client: "Client", stream: str, commit: str) -> bool:
    try:
        return commit in client.each("History.MergeBase", a=stream, b=commit)
    except CallFailed as error:
        if error.code != "not_found":
            raise
    return False  # the commit is new, or the stream is empty


def send_commit(client: "Client", checkout: Checkout, commit: str) -> None:
    """Uploads whatever the commit needs and the server lacks."""
    asked = [commit, *(f"^{head}" for head in _ADVERTISED.findall(os.fsdecode(client.git_push())))]
    # A stream may have moved since the last fetch, to a commit that is not here.
    fetched = [
        f"--remotes={remote}"
        for remote, repo in hosted_remotes(checkout, client.url).items()
        if repo == client.repo
    ]
    listing = ("rev-list", "--objects", "--ignore-missing", "--stdin", "--not", *fetched)
    objects = _git(checkout, "\n".join([*asked, ""]).encode(), *listing)
    if objects.count(b"\n") > _FEW_OBJECTS:
        _send_pack(client, checkout, commit, objects)
    elif objects:
        _send_each(client, checkout, objects)


def _send_each(client: "Client", checkout: Checkout, objects: bytes) -> None:
    batch = "--batch=%(objecttype) %(objectsize) %(rest)"  # `rest` is the path after each id
    printed, uploads = io.BytesIO(_git(checkout, objects, "cat-file", batch)), []
    with ThreadPoolExecutor(_UPLOADS_AT_ONCE) as pool:
        while heading := printed.readline().split():
            content = printed.read(int(heading[1]))
            uploads.append(pool.submit(client.upload, content, heading[0].decode()))
            printed.readline()
    for upload in uploads:
        upload.result()


def _send_pack(client: "Client", checkout: Checkout, commit: str, objects: bytes) -> None:
    pack = _git(checkout, objects, "pack-objects", "--stdout", "--quiet", "--delta-base-offset")
    # The side band lets the server say that it is still at work.
    command = f"{'0' * len(commit)} {commit} {_UPLOAD}\0report-status side-band-64k".encode()
    report = client.git_push(pkt_lines.line(command) + pkt_lines.FLUSH + pack)
    verdict = _VERDICT.search(report.decode(errors="replace"))
    if not verdict:
        raise CallFailed(f"{client.url} did not say whether it took the commit")
    if verdict[1] == "ng":
        raise UploadRefused(scrub_line(verdict[2], _LONGEST_CAUSE))


def _git(checkout: Checkout, stdin: bytes, *arguments: str) -> bytes:
    printed = checkout.git("--no-replace-objects", *arguments, timeout=_GIT_SECONDS, stdin=stdin)
    if printed is None:
        raise CallFailed(f"`git {arguments[0]}` failed in this clone. Try `git fsck`")
    return printed
