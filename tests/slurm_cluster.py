"""A real two-node Slurm on loopback, which is started and stopped for a test."""

import ipaddress
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import run

# The job-step plugin strips SLURM_CONF, so only the default place will do.
CONF = Path("/etc/slurm/slurm.conf")
PACKAGES = ["slurmctld", "slurmd", "slurm-client", "munge"]
SETTINGS = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/ctld.pid
SlurmdPidFile={folder}/d-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
MinJobAge=600
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16818 CPUs=2 RealMemory=8000
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16819 CPUs=2 RealMemory=8000
PartitionName=main Nodes=n1,n2 Default=YES MaxTime=INFINITE State=UP
"""


def why_unsafe():
    """The reason not to start a cluster here, or None."""
    if os.geteuid() != 0:
        return "a test cluster needs root"
    if CONF.exists() or {"SLURM_CONF", "SLURM_CONF_SERVER"} & set(os.environ):
        return "this machine has a Slurm configuration of its own"
    if not ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback:
        return "the host name does not resolve to loopback"
    if not (shutil.which("slurmctld") or (os.getenv("CI") and shutil.which("apt-get"))):
        return "Slurm is not installed, and the test installs it only where CI is set"
    return None


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.1)
    return found


@contextmanager
def _daemon(command, log):
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def cluster(folder):
    if not shutil.which("slurmctld"):
        run(["apt-get", "update"], folder)
        run(["apt-get", "install", "-y", *PACKAGES], folder, DEBIAN_FRONTEND="noninteractive")
    with ExitStack() as stack:
        with CONF.open("x") as file:
            stack.callback(CONF.unlink)
            file.write(SETTINGS.format(folder=folder))
        run(["mungekey", "--create", "--keyfile", folder / "munge.key"], folder)
        munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.sock"]
        munged += [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(_daemon(munged, folder / "munged.log"))
        wait_for((folder / "munge.sock").exists)
        for command in (["slurmctld"], ["slurmd", "-N", "n1"], ["slurmd", "-N", "n2"]):
            stack.enter_context(_daemon([*command, "-D"], folder / f"{command[-1]}.log"))
        wait_for(lambda: run(["sinfo", "-hN", "-o%T"], folder, False).stdout.count("idle\n") == 2)
        stack.callback(run, ["scancel", "--partition=main"], folder, False)
        yield
