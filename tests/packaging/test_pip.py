"""Installing with pip, into an environment that holds nothing else."""

import sys

import pytest

from tests.support.offline import assert_holds_every_file, do_the_main_job, succeed

pytestmark = pytest.mark.timeout(400)


def pip(*arguments, **options):
    succeed(sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments, **options)


def install_and_use(folder, source, *what):
    succeed(sys.executable, "-m", "venv", "--without-pip", venv := folder / "venv")
    pip("--python", venv, "install", "--no-compile", *what, cwd=folder)
    [site_packages] = venv.glob("lib/*/site-packages")
    assert_holds_every_file(site_packages, source)
    do_the_main_job(folder / "home", venv / "bin/signalbox", python=sys.base_prefix)


def test_the_wheel_installs_from_a_wheelhouse_alone(source, tmp_path):
    house = tmp_path / "wheelhouse"
    pip("wheel", "--constraint", "constraints.txt", "--wheel-dir", house, ".", cwd=source)
    [wheel] = house.glob("signalbox_edge-*-py3-none-any.whl")
    install_and_use(tmp_path, source, "--no-index", "--find-links", house, wheel)


def test_a_git_url_installs(source, tmp_path):
    pins = ("--constraint", source / "constraints.txt")
    install_and_use(tmp_path, source, *pins, f"git+{source.as_uri()}")
