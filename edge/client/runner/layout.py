"""Which of the host's files a check sees, and where."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from edge.client.runner.errors import Unsuited

CHECKOUT, HOME, USER, USER_ID = "/checkout", "/home/check", "check", 1000

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32")
# What programs need of /etc in order to start. The rest of it is the host's business.
_SETTINGS = (
    "alternatives", "ca-certificates", "crypto-policies", "fonts", "java*", "ld.so.*", "localtime",
    "mime.types", "os-release", "perl", "pki/ca-trust", "pki/java", "pki/tls/cert.pem",
    "pki/tls/certs", "pki/tls/openssl.cnf", "protocols", "python3*", "services", "ssl/cert.pem",
    "ssl/certs", "ssl/openssl.cnf",
)  # fmt: skip
_NAME_SERVICE = ("hosts", "resolv.conf")
_MADE_ANEW = ("checkout", "dev", "home", "proc", "run", "sys", "tmp")
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_OWN_SETTINGS = {
    "passwd": f"{USER}:x:{USER_ID}:{USER_ID}::{HOME}:/bin/sh\n",
    "group": f"{USER}:x:{USER_ID}:\n",
    "hosts": f"127.0.0.1 localhost {USER}\n::1 localhost\n",
}
_SCRATCH = {"tmp": "/tmp", "shm": "/dev/shm", "home": HOME}

Owner = tuple[int, int]


class Mount(NamedTuple):
    option: str  # bubblewrap's
    source: str
    place: str


class Layout(NamedTuple):
    """`images` names root folders. `read_only` folders keep their paths, in any image."""

    images: Mapping[str, Path] = {}
    read_only: Sequence[Path] = ()

    def require_hidden(self, secrets: Iterable[Path]) -> None:
        shown = [Path(m.source) for m in _host_system() if m.option != "--symlink"]
        for secret in secrets:
            for folder in (*shown, *self.images.values(), *self.read_only):
                if secret.resolve().is_relative_to(folder.resolve()):
                    raise Unsuited(f"checks can read {folder}, so they would see {secret}")

    def require_image(self, image: str) -> None:
        if image and image not in self.images:
            raise Unsuited(
                f"this runner has no image named {image}. Start it with --image {image}=FOLDER"
            )

    def environment(self) -> dict[str, str]:
        tools = [str(folder / "bin") for folder in self.read_only if (folder / "bin").is_dir()]
        path = ":".join([*tools, _PATH])
        return {"PATH": path, "HOME": HOME, "USER": USER, "LANG": "C.UTF-8", "CI": "true"}

    def mounts(
        self, image: str, network: bool, checkout: Path, scratch: Path, owner: Owner
    ) -> list[Mount]:
        """Fills the empty folder `scratch` with what they need."""
        self.require_image(image)
        root = self.images.get(image)
        mounts = list(_image_system(root) if root else _host_system())
        for name, settings in _settings(scratch, network).items():
            # An image is read-only, so only a file that it has can be covered.
            if not root or _is_plain_file(root, f"etc/{name}"):
                mounts.append(Mount("--ro-bind", str(settings), f"/etc/{name}"))
        for name, place in _SCRATCH.items():
            (scratch / name).mkdir()
            os.chown(scratch / name, *owner)
            mounts.append(Mount("--bind", str(scratch / name), place))
        mounts.append(Mount("--bind", str(checkout), CHECKOUT))
        return mounts + [Mount("--ro-bind", str(path), str(path)) for path in self.read_only]


def _host_system() -> Iterator[Mount]:
    yield from (_as_it_is(Path("/", name)) for name in _SYSTEM if Path("/", name).exists())
    for pattern in _SETTINGS:
        found = (str(path) for path in Path("/etc").glob(pattern) if os.access(path, os.R_OK))
        yield from (Mount("--ro-bind", path, path) for path in found)


def _image_system(root: Path) -> Iterator[Mount]:
    return (_as_it_is(path) for path in root.iterdir() if path.name not in _MADE_ANEW)


def _as_it_is(top: Path) -> Mount:
    if top.is_symlink():
        return Mount("--symlink", str(top.readlink()), f"/{top.name}")
    return Mount("--ro-bind", str(top), f"/{top.name}")


def _is_plain_file(root: Path, name: str) -> bool:
    return (root / name).is_file() and (root / name).resolve() == root.resolve() / name


def _settings(scratch: Path, network: bool) -> dict[str, Path]:
    for name, text in _OWN_SETTINGS.items():
        (scratch / name).write_text(text)
    hosts_own = [name for name in _NAME_SERVICE if network and Path("/etc", name).exists()]
    for name in hosts_own:
        shutil.copyfile(Path("/etc", name), scratch / name)
    files = {name: scratch / name for name in (*_OWN_SETTINGS, *hosts_own)}
    for file in files.values():
        file.chmod(0o644)
    return files
