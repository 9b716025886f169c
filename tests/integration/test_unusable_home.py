"""A home folder that cannot be written, or none at all, only costs the cache of builds."""

import os
import pwd
import tempfile

import pytest

from msdump._build import trust
from msdump._cache import cached


@pytest.fixture
def homeless(tmp_path, monkeypatch):
    def unknown(uid):
        raise KeyError(uid)

    for name in ("HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", unknown)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def test_demo_runs_and_its_capture_replays_afterwards(work):
    # Not even root can make a folder in a file.
    home = str(work.write("file", "") / "home")
    env = {"HOME": home, "XDG_STATE_HOME": "", "XDG_CACHE_HOME": "", "TMPDIR": str(work.folder)}
    assert "All of this ran on the CPU" in work.msdump("demo", "-o", "demo", env=env)
    assert "identical" in work.msdump("replay", "demo/capture", env=env)


def test_user_with_no_home_builds_and_is_trusted(tmp_path, homeless):
    assert cached(["source"], lambda: b"built") == b"built"
    trust.remember(b"built")
    assert (trust.is_trusted(b"built"), trust.is_trusted(b"other")) == (True, False)
    assert [path.name for path in tmp_path.iterdir()] == [f"msdump.built.{os.geteuid()}"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_spare_folder_of_another_user_vouches_for_nothing(tmp_path, homeless):
    trust.remember(b"built")
    os.chown(tmp_path / "msdump.built.0", 12345, -1)
    assert not trust.is_trusted(b"built")
    with pytest.raises(PermissionError):
        trust.remember(b"built")
