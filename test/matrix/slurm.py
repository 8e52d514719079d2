"""Jobs on a Slurm cluster of one node, which has four simulated GPUs if the build has CUDA. `slurm` starts this."""

import os
import re
import stat
import subprocess
import tempfile
import unittest
from pathlib import Path

from hosts import wait_until
from runs import ONE_HOST, require_same, run

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
XMPCC = os.environ.get("XMPCC", BUILD / "bin/xmpcc")
SIMULATED = [BUILD / "simulated-gpu/run", "--gpus", "4"] if (BUILD / "simulated-gpu/run").exists() else []
JOB = ROOT / "examples/job.slurm"
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
TEMPORARY = FOLDER / "tmp"
NBODY, ENDLESS, PLUME = FOLDER / "nbody", FOLDER / "endless", FOLDER / "plume"


def start_cluster():
    for name in ("state", "spool", "tmp"):
        (FOLDER / name).mkdir()
    for gpu in range(4):
        os.mknod(FOLDER / f"gpu{gpu}", stat.S_IFCHR | 0o666, Path("/dev/null").stat().st_rdev)
    (FOLDER / "gres.conf").write_text(f"Name=gpu File={FOLDER}/gpu[0-3]\n")
    (FOLDER / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost=localhost
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
GresTypes=gpu
KillWait=3
MailProg=/bin/true
StateSaveLocation={FOLDER}/state
SlurmdSpoolDir={FOLDER}/spool
TmpFS={TEMPORARY}
SlurmctldPidFile={FOLDER}/slurmctld.pid
SlurmdPidFile={FOLDER}/slurmd.pid
SlurmctldLogFile={FOLDER}/slurmctld.log
SlurmdLogFile={FOLDER}/slurmd.log
{run(["slurmd", "-C"]).output.splitlines()[0]} Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
""")
    os.environ.update(ONE_HOST, SLURM_CONF=str(FOLDER / "slurm.conf"), TMPDIR=str(TEMPORARY), XMP_HISTORY="0")
    for daemon in ("slurmctld", "slurmd"):
        subprocess.run([daemon], check=True)
    wait_until(lambda: run(["sinfo", "--noheader", "--format=%T"]).output.strip() == "idle", "the node")


def setUpModule():
    start_cluster()
    xmpcc = [*SIMULATED, XMPCC, "-O2", "--devices=cuda" if SIMULATED else "--devices=opencl"]
    run([*xmpcc, ROOT / "examples/nbody.c", "-o", NBODY])
    run([*xmpcc, ROOT / "test/observed/endless.c", "-o", ENDLESS])
    steps = ["-DN=64", '-DSTEPS=atoi(getenv("STEPS"))', "-include", "stdlib.h"]
    run([*xmpcc, *steps, ROOT / "examples/plume.c", "-o", PLUME])
    run(["gcc", "-O2", ROOT / "examples/nbody.c", "-lm", "-o", FOLDER / "serial"])


class Job:
    """The example's script, or another, with `tasks` ranks of one core each."""

    def __init__(self, command, tasks=2, gpus=2):
        sizes = ["--nodes=1", f"--ntasks-per-node={tasks}", "--cpus-per-task=1", f"--gpus-per-node={gpus}"]
        files = [f"--output={FOLDER}/%j.out", f"--error={FOLDER}/%j.err", "--hint=nomultithread"]
        settings = {"XMP_VERBOSE": "1", "XMP_DEVICE_RATIO": "0.5", "XMP_REPORT": "1", "TMPDIR": str(TEMPORARY)}
        self.number = run([*SIMULATED, "sbatch", "--parsable", *sizes, *files, *command], settings).output.strip()

    def text(self, suffix):
        path = FOLDER / f"{self.number}.{suffix}"
        return path.read_text() if path.exists() else ""

    def wait(self):
        """Returns its last state."""
        wait_until(lambda: not run(["squeue", "--noheader", "--jobs", self.number]).output, f"job {self.number}")
        return re.search(r"JobState=(\w+)", run(["scontrol", "show", "job", self.number]).output)[1]

    def facts(self, pattern):
        """What each rank has said under XMP_VERBOSE, in the order of the ranks."""
        return [fact for _, fact in sorted(re.findall(rf"xmp: rank (\d+): .*?{pattern}", self.text("err")))]


def leftovers():
    """The programs' processes, and the files in the folders that MPI uses."""
    names = [path.read_text().strip() for path in Path("/proc").glob("[0-9]*/comm") if path.exists()]
    files = [path for folder in (Path("/dev/shm"), TEMPORARY) for path in folder.rglob("*") if not path.is_dir()]
    return [name for name in names if name in (ENDLESS.name, PLUME.name, "mpirun", "srun")] + files


class Slurm(unittest.TestCase):
    def finished(self, *arguments, **sizes):
        job = Job(*arguments, **sizes)
        self.assertEqual(job.wait(), "COMPLETED", job.text("err"))
        require_same(run([FOLDER / "serial"]).output, job.text("out"))
        self.assertNotIn("warning", job.text("err"))
        return job

    def test_ranks_keep_to_their_own_cores_and_divide_the_jobs_gpus(self):
        job = self.finished([JOB, NBODY])
        self.assertEqual(job.facts(r"of (\d) on its host, cores: 1, CPU workers: 1,"), ["2", "2"])
        self.assertEqual(len(set(job.facts(r"may use processors (\d+),"))), 2)
        if SIMULATED:
            self.assertEqual(job.facts(r"Simulated GPU at 0000:(\d+)"), ["01", "02"])

    def test_a_job_keeps_off_what_another_holds(self):
        holder = Job([JOB, ENDLESS], tasks=1, gpus=1)
        self.addCleanup(holder.wait)
        self.addCleanup(run, ["scancel", holder.number])
        wait_until(lambda: holder.text("out"), "the first job")
        for command in ([JOB, NBODY], [f"--wrap=mpirun --bind-to none '{NBODY}'"]):
            job = self.finished(command, tasks=1)
            self.assertEqual(job.facts(r"cores: (\d+)"), ["1"])
            self.assertNotEqual(*(each.facts(r"may use processors (\S+),") for each in (job, holder)))
            if SIMULATED:
                self.assertEqual(job.facts(r"Simulated GPU at 0000:(\d+)"), ["02", "03"])

    @unittest.skipUnless(SIMULATED, "the build has no CUDA")
    def test_a_rank_keeps_the_gpus_that_are_bound_to_it(self):
        job = self.finished([JOB, "--gpu-bind=map_gpu:1,0", NBODY])
        self.assertEqual(job.facts(r"cuda:0 is Simulated GPU at 0000:(\d+)"), ["02", "01"])

    def test_other_tasks_lend_their_workers(self):
        job = Job([JOB, "env", "XMP_REMOTE_DEVICES=ranks", "STEPS=5", PLUME])
        self.assertEqual(job.wait(), "COMPLETED", job.text("err"))
        self.assertIn("device remote:0 is", job.text("err"))
        require_same(run([*SIMULATED, PLUME], {"STEPS": "5", "XMP_DEVICES": "none"}).output, job.text("out"))

    def test_a_cancelled_job_leaves_nothing(self):
        lent = [JOB, "env", "XMP_REMOTE_DEVICES=ranks", f"STEPS={10**9}", PLUME]
        for command in ([JOB, ENDLESS], [f"--wrap=mpirun --bind-to none '{ENDLESS}'"], lent):
            with self.subTest(command):
                job = Job(command)
                wait_until(lambda job=job: job.text("out") or "device remote:0" in job.text("err"), "the loops")
                self.assertEqual(sum(name in (ENDLESS.name, PLUME.name) for name in leftovers()), 2)
                run(["scancel", job.number])
                self.assertEqual(job.wait(), "CANCELLED")
                # Without control groups, Slurm does not wait for an mpirun whose shell has ended.
                wait_until(lambda: not leftovers(), "the job's processes and files to go")


if __name__ == "__main__":
    unittest.main()
