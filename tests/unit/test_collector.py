"""Which journals the collector keeps reading."""

import os
import subprocess
import sys
import threading
from collections import Counter
from types import SimpleNamespace

from msdump._config.settings import Settings
from msdump._inject.sockets import listen
from msdump._session import collector


def test_journal_of_an_ended_process_is_read_to_its_end_and_then_left(tmp_path, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    pids, reads, enough = {1: ended.pid, 2: os.getpid()}, Counter(), threading.Event()

    class Process:
        def __init__(self, _recording, journal_id, _find_parent):
            self._id, self.record = journal_id, SimpleNamespace(pid=pids[journal_id])
            self.journal = SimpleNamespace(close=lambda: None)
            self.records = SimpleNamespace(show_running=lambda: None)

        def read_batch(self):
            reads[self._id] += 1
            if reads[2] == 20:
                enough.set()
            # The third read finds what was written between the second and the end of the process.
            return reads[self._id] in (1, 3)

    for journal_id in pids:
        (tmp_path / f"{journal_id}.0").touch()
    monkeypatch.setattr(collector, "TracedProcess", Process)
    monkeypatch.setattr(collector, "Keeper", lambda _recording: None)
    monkeypatch.setattr(collector, "Dumper", lambda *_: SimpleNamespace(watch=lambda: False))
    monkeypatch.setattr(collector, "_POLL_SECONDS", 0.001)
    recording = SimpleNamespace(
        settings=Settings(mode="trace"), attached=False, lock=threading.RLock(), journal_folder=tmp_path
    )
    with listen()[0] as listener:
        following = collector.Collector(recording, listener, "", print)
        following._poller.start()
        assert enough.wait(120)
        following._stopping.set()
        following._poller.join()
    assert reads[1] == 5
