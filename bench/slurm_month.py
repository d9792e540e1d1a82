"""A month of a large Slurm site, written as its own files, imported and replayed.

    slurm_month.py BINARY [--keep FOLDER]

It prints the CPU time, its ratio to the same jobs under plain EASY, and how it grows with ten times the users.
"""

import argparse
import math
import random
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from timing import Timed, settings, timed

NODES, JOBS, DAYS, LOAD = 1000, 200_000, 30, 0.93
SIZES = {1: 50, 2: 12, 4: 12, 8: 16, 16: 5, 32: 3, 64: 1.5, 128: 0.4, 512: 0.05}
SLURM_CONF = f"""ClusterName=month
AccountingStorageEnforce=associations,limits,qos
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerType=sched/backfill
SchedulerParameters=bf_window=2880,bf_resolution=300,bf_max_job_test=500,bf_continue
PriorityType=priority/multifactor
PriorityWeightFairShare=10000
PriorityWeightAge=3000
PriorityWeightJobSize=2000
PriorityWeightQOS=10000
PreemptType=preempt/qos
PreemptMode=REQUEUE
NodeName=gpu[1-{NODES}] CPUs=112 RealMemory=2000000 Gres=gpu:h100:8
PartitionName=batch Nodes=ALL Default=YES MaxTime=2-0 TRESBillingWeights=GRES/gpu=1
PartitionName=debug Nodes=gpu[1-40] MaxTime=60 PriorityTier=2 TRESBillingWeights=GRES/gpu=1
"""
QOS = """Name|Priority|Preempt|MaxTRESPU
low|1||
normal|50|low|gres/gpu=1024
high|100|low|gres/gpu=512
"""
EASY = ["scheduler.slurm=null", "scheduler.policy=easy", "scheduler.backfill=null", "scheduler.backfill_depth=null"]
CASES = {
    "fair share, limits and backfill": ["scheduler.slurm.preempt=none", "scheduler.slurm.priority.qos=0"],
    "also a preemptible QOS": [],
}


def write_site(folder: Path, users: int) -> list[Path]:
    rng, accounts = random.Random(1), users // 10
    rows = ["Account|User|Par Name|Share|QOS", "root|||1|low,normal,high"]
    rows += [f"a{account}||root|{rng.randint(1, 9)}|" for account in range(accounts)]
    rows += [f"a{user % accounts}|u{user}||1|" for user in range(users)]

    sizes = rng.choices(list(SIZES), list(SIZES.values()), k=JOBS)
    lengths = [min(rng.lognormvariate(0, 1.5), 12) for _ in sizes]
    scale = LOAD * 8 * NODES * DAYS * 86400 / sum(size * length for size, length in zip(sizes, lengths, strict=True))
    owners = rng.choices(range(users), [1 / (rank + 10) for rank in range(users)], k=JOBS)
    busy = [1 + 0.5 * math.sin(2 * math.pi * hour / 24) for hour in range(24 * DAYS)]
    submits = sorted(3600 * (hour + rng.random()) for hour in rng.choices(range(len(busy)), busy, k=JOBS))
    jobs = ["JobID|User|Account|Partition|QOS|State|Submit|Start|ElapsedRaw|TimelimitRaw|AllocTRES"]
    for number, (gpus, length, user, submit) in enumerate(zip(sizes, lengths, owners, submits, strict=True), 1):
        runtime = max(1, round(length * scale))
        limit = max(math.ceil(runtime / 60), min(2880, 30 * math.ceil(runtime * rng.uniform(1, 4) / 1800)))
        partition = "debug" if limit <= 60 and gpus <= 8 and rng.random() < 0.3 else "batch"
        qos = rng.choices(["low", "normal", "high"], [10, 87, 3])[0]
        date = (datetime(2026, 3, 1) + timedelta(seconds=int(submit))).isoformat()
        tres = f"cpu={gpus * rng.choice([4, 8, 14])},gres/gpu={gpus},mem={gpus * rng.choice([64, 128, 240])}G"
        fields = (number, f"u{user}", f"a{user % accounts}", partition, qos, "COMPLETED", date, date, runtime, limit)
        jobs.append("|".join(map(str, fields)) + f"|{tres},node={(gpus + 7) // 8}")

    texts = {"slurm.conf": SLURM_CONF, "qos.txt": QOS, "accounts.txt": "\n".join(rows), "sacct.txt": "\n".join(jobs)}
    for name, text in texts.items():
        (folder / name).write_text(text + "\n")
    return [folder / name for name in texts]


def replay(binary: Path, folder: Path, users: int, *changes: str) -> Timed:
    folder /= str(users)
    if not (folder / "site.yaml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        timed(binary, "import", *write_site(folder, users), "--out", folder / "site.yaml")
    return timed(binary, "run", folder / "site.yaml", *settings("fabric.fidelity=none", *changes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the site's files")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        easy = replay(given.binary, folder, 200, *EASY)
        print(f"{JOBS:,} jobs of 2,000 users on {NODES:,} nodes")
        print("| case | CPU s | MB | times real time | ÷ EASY | ÷ a tenth of the users |")
        for case, changes in CASES.items():
            many, few = (replay(given.binary, folder, users, *changes) for users in (2000, 200))
            print(
                f"| {case} | {many.cpu_s:.1f} | {many.peak_mb:.0f} | {DAYS * 86400 / many.cpu_s:,.0f} "
                f"| {many.cpu_s / easy.cpu_s:.1f} | {many.cpu_s / few.cpu_s:.1f} |"
            )


if __name__ == "__main__":
    main()
