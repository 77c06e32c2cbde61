"""Checks in real bubblewrap."""

import json
import os
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from edge.client.runner import disk, sandbox
from edge.client.runner.errors import Abandoned, Fault, Unsuited
from edge.client.runner.layout import Layout
from edge.client.runner.processes import Processes
from edge.client.runner.sandbox import OUTPUT_BYTES, Sandbox
from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import to_json
from edge.common.tokens import new_id
from tests.support.checking import is_running

# Git's Debian package brings Perl with it.
HOLD = "perl -e '$x = q(x); $x x= %d * 2**20; %s; sleep %s'"


@pytest.fixture
def run(tmp_path):
    def run(script, layout=None, abandon=None, files=(), **spec):
        box = Sandbox(layout or Layout())
        checkout, scratch = (Path(tempfile.mkdtemp(dir=tmp_path)) for _ in range(2))
        os.chown(checkout, *box.owner)
        for name, (mode, text) in dict(files).items():
            (checkout / name).write_text(text)
            (checkout / name).chmod(mode)
        argv = ["sh", "-c", script] if isinstance(script, str) else script
        spec = to_json(pb.RunSpec(argv=argv, **spec))
        return box.run(spec, checkout, scratch, abandon or threading.Event())

    return run


def test_the_exit_code_is_the_verdict_and_both_streams_are_kept_in_order(run):
    passed = run("echo one; echo two >/dev/stderr; echo three")
    assert (passed.verdict, passed.exit_code, passed.output) == ("pass", 0, "one\ntwo\nthree\n")
    assert not passed.truncated
    assert run("exit 3")[:2] == ("fail", 3)
    assert run("kill -SEGV $$").reason == "exited with 139 (SIGSEGV)"


@pytest.mark.parametrize("byte", ["\\001", "\\377"])
def test_the_end_of_long_output_is_kept_and_fits_a_result(run, byte):
    result = run(f"echo first; head -c 3000000 /dev/zero | tr '\\0' '{byte}'; echo last")
    assert (len(result.output), result.truncated) == (OUTPUT_BYTES, True)
    assert result.output.endswith("last\n")
    assert len(json.dumps(result._asdict())) <= 256 * 1024


def test_a_check_has_only_its_own_environment_and_files(run, tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNALBOX_TOKEN", "the-runners-own")
    (tmp_path / "key").write_text("the-runners-own")
    script = f"id -un; pwd; env; cat /proc/[0-9]*/environ {tmp_path}/key; ls /etc/shadow /var"
    output = run(script, env={"MODE": "a b\n--bind"}).output
    assert output.startswith("check\n/checkout\n")
    assert "MODE=a b\n--bind\n" in output
    assert "the-runners-own" not in output
    assert output.count("No such file") == 3


def test_a_check_writes_only_to_its_own_folders(run):
    places = ". $HOME /tmp /dev/shm / /etc /usr /dev /home"
    result = run(f"for d in {places}; do touch $d/new 2>/dev/null && echo $d; done")
    assert result.output.split() == [".", "/home/check", "/tmp", "/dev/shm"]


def test_there_is_no_network_unless_the_policy_allows_it(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        argv = ["bash", "-c", f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}"]
        assert [run(argv, network=allowed).verdict for allowed in (False, True)] == ["fail", "pass"]


def test_the_timeout_ends_every_process(run):
    mark = new_id("mark")
    result = run(f"echo begun; setsid sh -c 'sleep 60; : {mark}' & exec sleep 60", timeout_secs=1)
    assert result[:2] == ("fail", None)
    assert (result.output, result.reason) == ("begun\n", "stopped after its timeout of 1 s")
    assert not is_running(mark)


def test_what_a_check_leaves_running_ends_with_it(run):
    mark = new_id("mark")
    assert run(f"setsid sh -c 'sleep 60; : {mark}' &").verdict == "pass"
    assert not is_running(mark)


def test_memory_is_that_of_all_processes_with_shared_pages_counted_once(run):
    each = HOLD % (40, "", 20)
    result = run(f"{each} & {each} & {each}", memory_mb=100)
    assert (result.verdict, result.reason) == (
        "fail",
        "stopped for using more than 100 MiB of memory",
    )
    assert run(HOLD % (40, "fork; fork", 1), memory_mb=100).verdict == "pass"


def test_processor_time_includes_that_of_processes_which_have_ended(run):
    result = run("while :; do perl -e '1 for 1..1e6'; done", cpu_secs=1, timeout_secs=30)
    assert result.reason == "stopped for using more than 1 s of processor time"


def test_the_hosts_processes_are_never_counted_for_a_sandbox_that_is_slow_to_start():
    with subprocess.Popen(["sleep", "60"]) as not_yet_inside:
        processes = Processes(not_yet_inside.pid)
        assert processes.usage(1) == (0, 0)
        processes.end()


def test_a_check_inherits_no_descriptor(run):
    assert run("ls /proc/$$/fd").output.split() == ["0", "1", "2"]


def test_no_more_processes_can_be_started_than_allowed(run):
    script = "$n = 1; while ($n < 20 and defined($p = fork)) { $p ? $n++ : sleep 9 } print $n"
    assert run(["perl", "-e", script], max_pids=5).output == "5"
    assert run(["perl", "-e", script]).output == "20"


def test_an_abandoned_check_is_stopped(run):
    abandon, mark = threading.Event(), new_id("mark")
    abandon.set()
    with pytest.raises(Abandoned):
        run(f"sleep 60; : {mark}", abandon=abandon)
    assert not is_running(mark)


def test_a_missing_program_fails_the_tree_only_if_it_is_the_trees_own(run):
    assert run(["./test.sh"]).reason == "the tree has no executable file ./test.sh"
    assert run(["./test.sh"], files={"test.sh": (0o644, "true")}).verdict == "fail"
    saved_on_windows = run(["./test.sh"], files={"test.sh": (0o755, "#!/bin/sh\r\ntrue\r\n")})
    assert saved_on_windows.verdict == "fail"
    assert saved_on_windows.reason == "./test.sh cannot start: it has Windows line endings"
    with pytest.raises(Fault, match="execvp no-such-tool"):
        run(["no-such-tool"])
    with pytest.raises(Fault, match=r"execvp \./test\.sh.*its #! line"):
        run(["./test.sh"], files={"test.sh": (0o755, "#!/no/such/interpreter")})


def test_a_full_disk_is_no_verdict(run, monkeypatch):
    monkeypatch.setattr(disk, "RESERVE_BYTES", 2**60)
    for script in ("exit 1", "sleep 60"):
        with pytest.raises(Fault, match="disk"):
            run(script)


def test_a_failure_while_the_machine_ran_out_of_memory_is_no_verdict(run, tmp_path, monkeypatch):
    (shared := tmp_path / "shared").mkdir()
    (counters := shared / "vmstat").write_text("oom_kill 0\n")
    monkeypatch.setattr(sandbox, "KERNEL_COUNTERS", counters)
    limit = Sandbox._limit

    def limit_and_count(*arguments):
        counters.write_text("oom_kill 1\n")
        return limit(*arguments)

    monkeypatch.setattr(Sandbox, "_limit", limit_and_count)
    with pytest.raises(Fault, match="ran out of memory"):
        run("kill -KILL $$")


def test_a_toolchain_is_read_only_and_on_the_path(run, tmp_path):
    (tools := tmp_path / "tools").joinpath("bin").mkdir(parents=True)
    tools.chmod(0o777)
    (tools / "bin/greet").write_text(f"#!/bin/sh\necho hello; touch {tools}/new")
    (tools / "bin/greet").chmod(0o755)
    output = run(["greet"], Layout(read_only=[tools])).output
    assert output.startswith("hello\n")
    assert "Read-only file system" in output


def test_an_image_is_the_root_in_place_of_the_hosts(run, tmp_path):
    (root := tmp_path / "root").joinpath("etc").mkdir(parents=True)
    (root / "etc/os-release").write_text("Tiny\n")
    (root / "etc/passwd").write_text("")
    lent = [top for name in ("usr", "bin", "lib", "lib64") if (top := Path("/", name)).exists()]
    layout = Layout({"tiny:1": root}, lent)
    assert run("cat /etc/os-release; id -un", layout, image="tiny:1").output == "Tiny\ncheck\n"
    with pytest.raises(Unsuited, match="no image named other"):
        run("true", layout, image="other")


def test_a_folder_that_would_show_a_secret_is_refused(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "home")
    for layout in (Layout(read_only=[tmp_path / "link"]), Layout({"all": tmp_path})):
        with pytest.raises(Unsuited, match="would see"):
            layout.require_hidden([tmp_path / "home/ci.key"])
    with pytest.raises(Unsuited, match="can read /usr"):
        Layout().require_hidden([Path("/usr/local/etc/ci.key")])
    Layout(read_only=[tmp_path / "home/.cargo"]).require_hidden([tmp_path / "home"])
