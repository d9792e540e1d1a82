"""Draws a small Slurm site, and five minutes of jobs that overload it."""

import random
from typing import Any

USERS = {"ada": "physics", "bo": "physics", "cal": "biology", "dov": "biology", "eve": "product", "fen": "students"}
IDLE_USERS = {"gus": "physics", "hal": "students"}
ARRIVALS_S = 270


def draw_nodes(rng: random.Random) -> dict[str, dict[str, Any]]:
    """Nodes of eight GPUs, and sometimes some of four."""
    kinds = [("h100", 8, rng.randint(4, 8))] + ([("a100", 4, rng.randint(2, 4))] if rng.random() < 0.3 else [])
    nodes: dict[str, dict[str, Any]] = {}
    for kind, gpus, count in kinds:
        hardware = f"Sockets=1 CoresPerSocket={8 * gpus} RealMemory={64000 * gpus} Gres=gpu:{kind}:{gpus}"
        weight = f" Weight={rng.choice([1, 10])}" if len(kinds) > 1 else ""
        for _ in range(count):
            nodes[f"n{len(nodes) + 1}"] = {"type": kind, "gpus": gpus, "settings": hardware + weight}
    return nodes


def draw_scheduler(rng: random.Random) -> list[str]:
    parameters = [
        f"sched_interval={rng.choice([2, 10, 60])}",
        f"batch_sched_delay={rng.choice([0, 3])}",
        f"bf_interval={rng.choice([1, 5, 15])}",
        f"bf_resolution={rng.choice([1, 10, 60])}",
        "bf_continue",
        *rng.choice([[], [], ["bf_max_job_test=6"], ["bf_max_job_user=3"], ["bf_window=2"], ["default_queue_depth=5"]]),
    ]
    settings = [
        f"SchedulerType=sched/{rng.choice(['backfill'] * 5 + ['builtin'])}",
        f"SchedulerParameters={','.join(parameters)}",
    ]
    if rng.random() < 0.3:
        return [*settings, "PriorityType=priority/basic"]
    weights = {"FairShare": [0, 10000, 10000], "Age": [0, 1000, 5000], "JobSize": [0, 0, 5000], "Partition": [0, 2000]}
    return [
        *settings,
        "PriorityType=priority/multifactor\nPriorityCalcPeriod=1\nPriorityDecayHalfLife=5\nPriorityMaxAge=5",
        "PriorityWeightQOS=20000",
        *(f"PriorityWeight{factor}={rng.choice(choices)}" for factor, choices in weights.items()),
    ]


def draw_accounting(rng: random.Random, has_qos: bool) -> list[str]:
    commands = ["add account science fairshare=3"]
    for account in dict.fromkeys(USERS.values()):
        parent = "science" if account in ("physics", "biology") else "root"
        commands.append(f"add account {account} parent={parent} fairshare={rng.randint(1, 4)}")
    commands += [f"add user {user} account={account}" for user, account in (USERS | IDLE_USERS).items()]
    limits = ["science set GrpTRES=gres/gpu=24", "biology set MaxJobs=3", "physics set GrpJobs=6"]
    commands += [f"modify account {limit}" for limit in limits if rng.random() < 0.25]
    if has_qos:
        limit = rng.choice(["MaxTRESPerUser=gres/gpu=16", "MaxJobsPerUser=4", "MaxTRESPerAccount=gres/gpu=24", ""])
        commands += [
            "add qos low priority=1",
            f"modify qos normal set priority=50 {limit}",
            f"add qos high priority=100 preempt={rng.choice(['low', 'low,normal'])}",
            "modify account students set qos=low defaultqos=low",
            "modify account product set qos=high defaultqos=high",
        ]
    return commands


def draw_job(rng: random.Random, has_short: bool, has_two_types: bool) -> tuple[int, dict[str, Any]]:
    """Its GPUs, and the job."""
    gpus, runtime = rng.choice([1] * 6 + [2] * 4 + [4] * 5 + [8] * 5 + [16] * 3), rng.randint(8, 58)
    nodes, more = (gpus + 7) // 8, list[str]()
    kind = rng.choices(["plain", "short", "spread", "cpus", "memory", "exclusive", "typed"], [24, 4, 2, 2, 2, 1, 5])[0]
    if kind == "short" and has_short:
        gpus, nodes, more = min(gpus, 4), 1, ["--partition=short"]
    elif kind == "spread":
        gpus, nodes = 6, 3
    elif kind == "cpus":
        gpus, nodes, more = 0, 1, ["--cpus-per-task=56"]
    elif kind in ("memory", "exclusive"):
        gpus, nodes, more = 1, 1, ["--mem=450G" if kind == "memory" else "--exclusive"]
    gpu_type = "h100:" if kind == "typed" and has_two_types else ""
    options = [f"--nodes={nodes}", f"--time={rng.choice([1, 1, 2, 3])}", *more]
    options += [f"--gres=gpu:{gpu_type}{gpus // nodes}"] if gpus > 0 else []
    return gpus, {"submit_s": rng.uniform(0, ARRIVALS_S), "runtime_s": runtime, "options": options}


def draw_jobs(rng: random.Random, gpus: int, has_short: bool, has_two_types: bool) -> list[dict[str, Any]]:
    work, jobs = rng.uniform(0.9, 1.25) * gpus * ARRIVALS_S, []
    activity = [rng.choice([1, 1, 2, 5]) for _ in USERS]
    while work > 0:
        size, job = draw_job(rng, has_short, has_two_types)
        job["user"] = rng.choices(list(USERS), activity)[0]
        if 0 < size <= 2 and rng.random() < 0.06:
            job["options"].append(f"--array=0-5%{rng.choice([2, 6])}")
            size *= 6
        work -= size * job["runtime_s"]
        jobs.append(job)
    jobs.sort(key=lambda job: job["submit_s"])
    for position in range(3, len(jobs)):
        if rng.random() < 0.04:
            jobs[position]["after"] = position - rng.randint(1, 3)
    return jobs


def draw_site(seed: int) -> dict[str, Any]:
    rng = random.Random(seed)
    nodes = draw_nodes(rng)
    types = sorted({node["type"] for node in nodes.values()})
    has_qos, has_short, has_tree = rng.random() < 0.5, rng.random() < 0.5, rng.random() < 0.25
    preempt = rng.choice(["none"] + ["qos"] * 2 * has_qos + ["partition_prio"] * has_short)
    common = f"MaxTime=10 DefCpuPerGPU=4 {rng.choice(['', 'TRESBillingWeights=GRES/gpu=1'])}"
    settings = [
        "AccountingStorageEnforce=associations,limits,qos\nGresTypes=gpu",
        "AccountingStorageTRES=gres/gpu," + ",".join(f"gres/gpu:{kind}" for kind in types),
        "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=1000",
        *draw_scheduler(rng),
        f"PartitionName=batch Nodes=n[1-{len(nodes)}] Default=YES {common}",
    ]
    if has_short:
        tier = 2 if preempt == "partition_prio" else rng.choice([1, 2])
        settings.append(f"PartitionName=short Nodes=n[3-4] PriorityTier={tier} PriorityJobFactor=4 {common}")
    if preempt != "none":
        settings.append(f"PreemptType=preempt/{preempt}\nPreemptMode=REQUEUE")
    topology = ""
    if has_tree:
        settings.append("TopologyPlugin=topology/tree")
        half = len(nodes) // 2
        topology = f"SwitchName=left Nodes=n[1-{half}]\nSwitchName=right Nodes=n[{half + 1}-{len(nodes)}]\n"
        topology += "SwitchName=top Switches=left,right\n"
    reservation = "ReservationName=demo StartTime=now+120 Duration=1 Nodes=n1 Users=eve"
    return {
        "users": list(USERS | IDLE_USERS),
        "nodes": nodes,
        "settings": "\n".join(settings) + "\n",
        "topology": topology,
        "accounting": draw_accounting(rng, has_qos),
        "reservations": [reservation] if rng.random() < 0.25 else [],
        "jobs": draw_jobs(rng, sum(node["gpus"] for node in nodes.values()), has_short, len(types) > 1),
    }
