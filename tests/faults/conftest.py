import functools
import subprocess

import pytest
from faults.trial import SANITIZERS, Trial

from msdump._paths import sim_home
from support.workspace import REPOSITORY


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles a program of tests/faults/programs, once."""
    folder = tmp_path_factory.mktemp("programs")

    @functools.cache
    def build(name):
        command = ["gcc", "-O2", "-g", "-D_GNU_SOURCE", REPOSITORY / f"tests/faults/programs/{name}.c", "-o", name]
        libraries = sim_home() / "lib64"
        command += [f"-I{sim_home() / 'include'}", f"-L{libraries}", f"-Wl,-rpath,{libraries},--no-as-needed"]
        command += ["-rdynamic", "-pthread", "-ldl", "-lascendcl", "-lruntime", "-lnnopbase", "-lascend_dump"]
        command += [f"-fsanitize={SANITIZERS}"] if SANITIZERS else []
        subprocess.run(command, cwd=folder, check=True)
        return folder / name

    return build


@pytest.fixture
def trial(tmp_path, toolbox, build):
    with Trial(tmp_path, toolbox, build) as trial:
        yield trial


@pytest.fixture(scope="session")
def private_mounts():
    """Gives the words that run a command after a shell script, with mounts that nothing else sees."""
    for unshare in (["unshare", "--mount"], ["unshare", "--mount", "--map-root-user"]):
        probe = subprocess.run(["env", *unshare, "mount", "-t", "tmpfs", "none", "/dev/shm"], capture_output=True)
        if probe.returncode == 0:
            break
    else:
        pytest.skip(f"this system allows no private mounts: {probe.stderr.decode().strip()}")

    def words(before, after=":"):
        return [*unshare, "sh", "-c", f'{before} || exit; "$@"; status=$?; {after}; exit $status', "sh"]

    return words
