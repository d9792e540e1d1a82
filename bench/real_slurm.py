"""Plays a site's jobs on a real Slurm, whose nodes are daemons on this machine and whose jobs sleep.

The folder has site.json, which random_sites.py draws, and gets the files that an administrator would export. This needs
root, and Debian's slurmctld, slurmd, slurmdbd, slurm-client, slurm-wlm-basic-plugins, munge, mariadb-server-core,
mariadb-client-core and iproute2. Everything runs in new network, mount and process namespaces, so that it can reach
nothing outside and no daemon outlives it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

NAMESPACES = ("unshare", "--net", "--uts", "--mount", "--pid", "--mount-proc", "--kill-child")
SACCT_FIELDS = (
    "JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,Elapsed,Timelimit,Priority,"
    "ReqTRES,AllocTRES,NodeList,Reservation,Constraints,SubmitLine"
)
# One that is left out has Slurm's default, and the site's own settings follow these.
DAEMON_SETTINGS = """ClusterName=lab
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
AuthInfo=socket={work}/munge.socket,cred_expire=10
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={work}/state
SlurmdSpoolDir={work}/spool-%n
SlurmctldPidFile={work}/slurmctld.pid
SlurmdPidFile={work}/%n.pid
SlurmctldLogFile={work}/slurmctld.log
SlurmdLogFile={work}/%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/pgid
MailProg=/bin/true
ReturnToService=2
KillWait=2
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass={work}/munge.socket
"""
DATABASE_SETTINGS = """AuthInfo=socket={work}/munge.socket
DbdHost=head
DbdAddr=127.0.0.1
SlurmUser=root
PidFile={work}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""


def call(*words: str | Path, user: str | None = None) -> str:
    done = subprocess.run(words, capture_output=True, text=True, user=user, group=user)
    if done.returncode != 0:
        raise subprocess.SubprocessError(f"{' '.join(map(str, words))}: {done.stdout}{done.stderr}")
    return done.stdout


def daemon(*words: str | Path) -> None:
    subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wait_for(what: str, is_done: Callable[[], object], seconds: int = 120) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if is_done():
                return
        except subprocess.SubprocessError:
            pass  # The daemon does not answer yet.
        time.sleep(2)
    raise TimeoutError(f"waited {seconds} s for {what}")


def make_host(work: Path, users: list[str]) -> None:
    """A host name, loopback, and the site's users, which exist only in these namespaces."""
    call("hostname", "head")
    call("ip", "link", "set", "lo", "up")
    call("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # With only 127.0.0.1, glibc resolves no name.
    ids = dict(enumerate(users, 20_000))
    files = {
        "hosts": "127.0.0.1 localhost head\n",
        "passwd": "root:x:0:0::/root:/bin/sh\n" + "".join(f"{u}:x:{i}:{i}::/tmp:/bin/sh\n" for i, u in ids.items()),
        "group": "root:x:0:\n" + "".join(f"{u}:x:{i}:\n" for i, u in ids.items()),
    }
    for name, text in files.items():
        (work / name).write_text(text)
        call("mount", "--bind", work / name, f"/etc/{name}")


def start_accounting(work: Path) -> None:
    call("mungekey", "--create", "--keyfile", work / "munge.key")
    names = {"key-file": "key", "socket": "socket", "pid-file": "pid", "log-file": "log", "seed-file": "seed"}
    call("munged", "--force", *(f"--{option}={work}/munge.{ending}" for option, ending in names.items()))
    database = ("--no-defaults", f"--datadir={work}/database", f"--tmpdir={work}", "--user=root")
    call("mariadb-install-db", *database, "--skip-test-db")
    daemon(
        "mariadbd",
        *database,
        f"--socket={work}/database.socket",
        "--skip-grant-tables",
        "--innodb-flush-log-at-trx-commit=0",
    )
    wait_for("MariaDB", lambda: call("mariadb", "--no-defaults", "-S", work / "database.socket", "-e", "select 1"))
    (work / "slurmdbd.conf").write_text(DATABASE_SETTINGS.format(work=work))
    (work / "slurmdbd.conf").chmod(0o600)
    daemon("slurmdbd", "-D")
    wait_for("slurmdbd", lambda: call("sacctmgr", "show", "qos"))


def write_configuration(work: Path, site: dict[str, Any]) -> None:
    nodes, gres = "", "AutoDetect=off\n"
    for port, (name, node) in enumerate(site["nodes"].items(), 7000):
        nodes += f"NodeName={name} NodeHostname=head NodeAddr=127.0.0.1 Port={port} {node['settings']}\n"
        gres += f"NodeName={name} Name=gpu Type={node['type']} File={work}/gpu[0-{node['gpus'] - 1}]\n"
    for gpu in range(max(node["gpus"] for node in site["nodes"].values())):
        os.mknod(work / f"gpu{gpu}", 0o20666, os.makedev(1, 3))
    (work / "slurm.conf").write_text(DAEMON_SETTINGS.format(work=work) + nodes + site["settings"])
    (work / "gres.conf").write_text(gres)
    (work / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    if site["topology"]:
        (work / "topology.conf").write_text(site["topology"])


def submit_all(jobs: list[dict[str, Any]], snapshot_s: float, snapshot: Callable[[], None]) -> None:
    began, ids = time.monotonic(), list[str]()
    for job in jobs:
        time.sleep(max(0, began + job["submit_s"] - time.monotonic()))
        if job["submit_s"] > snapshot_s:
            snapshot()
            snapshot_s = float("inf")
        after = [f"--dependency=afterany:{ids[job['after']]}"] if "after" in job else []
        words = ("--parsable", "--output=/dev/null", *job["options"], *after, f"--wrap=exec sleep {job['runtime_s']}")
        ids.append(call("sbatch", *words, user=job["user"]).strip())


def play(folder: Path, work: Path) -> None:
    site = json.loads((folder / "site.json").read_text())
    work.chmod(0o755)
    os.chdir(work)
    os.environ.update(SLURM_CONF=str(work / "slurm.conf"), TZ="UTC")
    make_host(work, site["users"])
    write_configuration(work, site)
    start_accounting(work)
    call("sacctmgr", "--immediate", "add", "cluster", "lab")
    daemon("slurmctld", "-D", "-c")
    for name in site["nodes"]:
        daemon("slurmd", "-D", "-N", name)
    wait_for("the nodes", lambda: set(call("sinfo", "--noheader", "--format=%T").split()) == {"idle"})
    for command in site["accounting"]:  # The database knows of GPUs only once the controller has started.
        call("sacctmgr", "--immediate", *command.split())
    time.sleep(3)

    def export(name: str, *words: str) -> None:
        (folder / name).write_text(call(*words))

    def snapshot() -> None:
        export("snapshot-time.txt", "date", "+%FT%T")
        export("scontrol-show-job.txt", "scontrol", "show", "job")
        export("squeue-start.txt", "squeue", "--start")
        export("sshare.txt", "sshare", "--all", "--long", "--parsable2")
        for command in ("squeue", "sinfo"):
            export(f"{command}.json", command, "--json")

    for reservation in site["reservations"]:
        call("scontrol", "create", "reservation", *reservation.split())
        export("scontrol-show-res.txt", "scontrol", "show", "reservation")
    submit_all(site["jobs"], site["jobs"][len(site["jobs"]) * 2 // 3]["submit_s"], snapshot)
    wait_for("the jobs", lambda: not call("squeue", "--noheader"), 1800)
    time.sleep(8)  # The last records reach the database.
    export("sacct.txt", "sacct", "-aXDP", "--starttime=now-2hours", f"--format={SACCT_FIELDS}")
    export("sacctmgr-qos.txt", "sacctmgr", "-P", "show", "qos")
    call("sacctmgr", "dump", "lab", f"file={folder}/sacctmgr-dump.cfg")
    for name in ("slurm.conf", "topology.conf"):
        if (work / name).exists():
            (folder / name).write_text((work / name).read_text())


def play_in_namespaces(folder: str) -> None:
    """Only record() may call this, since it replaces /etc/passwd for all processes that share its mounts."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        play(Path(folder), Path(scratch))


def record(folder: Path) -> None:
    """Raises CalledProcessError if Slurm cannot be started, or refuses a job."""
    program = "import sys, real_slurm; real_slurm.play_in_namespaces(sys.argv[1])"
    first_process = ("bash", "-c", '"$@"; exit', "bash")  # It reaps the daemons' orphans.
    words = [*NAMESPACES, *first_process, sys.executable, "-c", program, str(folder.resolve())]
    subprocess.run(words, check=True, cwd=Path(__file__).parent)
