import shutil

import pytest

from tests.support.checkouts import Developer
from tests.support.offline import PROJECT, succeed


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A repository of the files that a commit of this working tree would hold."""
    copy = tmp_path_factory.mktemp("source")
    listing = ("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in succeed(*listing, cwd=PROJECT).split("\0"):
        if (PROJECT / name).is_symlink() or (PROJECT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, copy / name, follow_symlinks=False)
    environ = Developer(tmp_path_factory.mktemp("packager")).environ
    succeed("sh", "-ec", "git init -q; git add .; git commit -qm All", cwd=copy, env=environ)
    return copy
