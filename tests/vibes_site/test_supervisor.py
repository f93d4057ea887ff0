import sys

from tests.support.processes import wait_for
from vibes_site import supervisor


def test_a_process_that_cannot_be_started_is_tried_again(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(sys, "executable", str(python := tmp_path / "python"))
    monkeypatch.setattr(supervisor, "MIN_LIFE_S", 0.1)
    with supervisor.supervising(["short"]):
        wait_for(lambda: "Cannot start the short process" in caplog.text)
        python.symlink_to("/bin/true")
        wait_for(lambda: "ended with status 0" in caplog.text)
