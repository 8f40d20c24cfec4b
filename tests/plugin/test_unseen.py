"""Dependencies that cannot be observed are decided on the safe side."""

import shutil
import socket

import pytest

CLIENT = """\
import socket


def test_outside():
    socket.create_connection(("127.0.0.1", {port})).close()


def test_own():
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
"""


def test_a_test_that_talks_to_a_server_it_did_not_start_always_runs(shop):
    with socket.create_server(("127.0.0.1", 0)) as server:
        shop.write({"tests/test_client.py": CLIENT.format(port=server.getsockname()[1])})
        shop.run().expect()
        assert "talks to a service" in shop.run("--tausik-why").expect(ran={"test_outside"}).text


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
@pytest.mark.parametrize("call", ["subprocess.call(['sh', 'check.sh'])", "os.system('sh check.sh')"])
def test_a_child_that_is_not_python_may_read_any_file_or_variable(shop, call):
    shop.write(
        {
            "check.sh": 'read rate < data/rate.txt; test "$rate$EXTRA" = 5\n',
            "data/rate.txt": "5\n",
            "tests/test_child.py": f"import os, subprocess\ndef test_child():\n    assert {call} == 0\n",
        }
    )
    shop.run().expect()
    shop.variables["EXTRA"] = "0"
    shop.run().expect(ran={"test_child"}, failed={"test_child"})
    del shop.variables["EXTRA"]
    shop.run().expect()
    shop.write({"data/rate.txt": "7\n"})
    shop.run().expect(ran={"test_child"}, failed={"test_child"})
