"""The SLURM profile on a real one-node SLURM, in a network namespace that has only loopback."""

import json

import pandas as pd

from rparity.sides.r_installation import RInstallation

CONFIGURATION = """
    ClusterName=test
    SlurmctldHost=localhost(127.0.0.1)
    SlurmUser=root
    AuthInfo=socket={folder}/munge.socket
    StateSaveLocation={folder}/state
    SlurmdSpoolDir={folder}/spool
    SlurmctldPidFile={folder}/slurmctld.pid
    SlurmdPidFile={folder}/slurmd.pid
    SlurmctldLogFile={folder}/slurmctld.log
    SlurmdLogFile={folder}/slurmd.log
    ProctrackType=proctrack/linuxproc
    SelectType=select/cons_tres
    SelectTypeParameters=CR_CPU
    SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
    SlurmdParameters=config_overrides
    MinJobAge=86400
    MpiDefault=none
    NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000
    PartitionName=all Nodes=ALL Default=YES
"""
CLUSTER = """
    set -e
    hostname localhost
    ip link set lo up
    # The resolver takes 127.0.0.1 alone for no network at all.
    ip address add 127.0.0.2/8 dev lo
    mount --bind ../slurm /etc/slurm
    cd ../slurm
    mungekey --create --keyfile munge.key
    munged --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" \\
        --pid-file munge.pid --log-file munge.log --seed-file munge.seed
    slurmctld
    slurmd
    cd "$OLDPWD"
    "$@"
    squeue --states all --noheader --format '%T %k' > jobs.txt
"""
# The first job that meets the seventh data set loses its node.
PORT = """
    import os, pathlib, subprocess, time

    def run(data, scale):
        lost = pathlib.Path(os.environ.get("SIGNALS", "."), "lost")
        if "SLURM_JOB_ID" in os.environ and data.x[0] == float(os.environ["FATAL_X"]) and not lost.exists():
            lost.touch()
            subprocess.run(["scancel", os.environ["SLURM_JOB_ID"]])
            time.sleep(50)
        return {"mean": data.x.mean(), "sd": data.x.std(), "first": data.x[0]}
"""


def test_shards_on_slurm_equal_a_local_run_and_a_lost_one_is_retried_alone(spread, tmp_path):
    RInstallation().install()
    spread.write(
        {"port.py": PORT, "cluster.sh": CLUSTER, "../slurm/slurm.conf": CONFIGURATION.format(folder=tmp_path / "slurm")}
    )
    spread.edit("ref.R", "list(mean", "list(first = data$x[1], mean")
    spread.edit("pair.yaml", "name:", "writable: [../slurm]\nname:")
    spread.run("rparity run pair.yaml --out local")
    values = pd.read_parquet(spread.folder / "local" / "values.parquet").query(
        "quantity == 'first' and dataset == 'simulated-7'"
    )
    spread.variables |= {"FATAL_X": json.dumps(values.r.item()), "SIGNALS": str(tmp_path / "slurm")}
    spread.run(
        "timeout 400 unshare --net --uts --pid --fork --kill-child --mount-proc sh cluster.sh "
        "rparity run pair.yaml --out out --shard-size 6 --profile slurm -- "
        "--slurm-status-command squeue --slurm-no-account --slurm-init-seconds-before-status-checks 2 "
        "--seconds-between-status-checks 2"
    )
    for name in ("summary.json", "report.html", "values.parquet"):
        assert (spread.folder / "out" / name).read_bytes() == (spread.folder / "local" / name).read_bytes()
    jobs = [line.split() for line in (spread.folder / "jobs.txt").read_text().splitlines()]
    assert sorted(state for state, _ in jobs) == ["CANCELLED"] + ["COMPLETED"] * 6
