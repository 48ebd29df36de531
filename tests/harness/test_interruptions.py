"""Runs that are killed, crowded or short of room leave no process, no damage and no stale "agree"."""

import random
import resource
import signal
import time
import uuid

import psutil
import pytest

import rparity

pytestmark = pytest.mark.slow

CHECK = "rparity check pair.yaml --out out"
RUN = "rparity run pair.yaml --out out"


def marked(project):
    """Gives all processes of later runs a mark, and returns a function that lists those still alive."""
    project.variables["TEST_MARK"] = mark = uuid.uuid4().hex
    return lambda: [
        p for p in psutil.process_iter(["environ", "name"]) if (p.info["environ"] or {}).get("TEST_MARK") == mark
    ]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def hang(project):
    project.edit("ref.R", "list(mean", "{ system('sleep 600 &'); repeat {} } #")


def wait_for_hang(alive):
    wait_until(lambda: any(process.info["name"] == "sleep" for process in alive()))


@pytest.mark.parametrize("command", [CHECK, RUN])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_nothing_behind(spread, command, stop):
    alive = marked(spread)
    (scratch := spread.folder.parent / "tmp").mkdir()
    spread.variables["TMPDIR"] = str(scratch)
    spread.run(CHECK)
    earlier = (spread.folder / "out" / "report.html").read_bytes()
    hang(spread)
    # A shell that runs tests in the background has them ignore Ctrl-C.
    process = spread.start(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_hang(alive)
    process.send_signal(stop)
    output = process.communicate(timeout=40)[0]
    wait_until(lambda: not alive(), seconds=10)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in output
    # Snakemake's jobs are killed outright, and then their first workers tidy up.
    wait_until(lambda: not list(scratch.glob("rparity-workers-*")), seconds=10)
    assert spread.summary()["verdict"] == "error"
    assert not (spread.folder / "out" / "report.html").exists()
    assert (spread.folder / "out/.rparity/previous/report.html").read_bytes() == earlier


def test_runs_killed_at_random_moments_resume_and_never_damage_a_baseline(spread):
    alive, rng = marked(spread), random.Random(8)
    started = time.monotonic()
    spread.run(f"{RUN} --record base --shard-size 6")
    duration = time.monotonic() - started
    for round_number in range(2, 8):
        # New results on both sides, so that there is work to interrupt and a baseline to replace.
        spread.edit("pair.yaml", f"scale: {round_number - 1}", f"scale: {round_number}")
        process = spread.start(
            f"{RUN if round_number % 2 else CHECK} --record base" + " --shard-size 6" * (round_number % 2)
        )
        time.sleep(rng.uniform(0.1, 1) * duration / (1 if round_number % 2 else 4))
        process.kill()
        process.communicate()
        wait_until(lambda: not alive(), seconds=10)
        try:
            rparity.run_pair(spread.folder, baseline=spread.folder / "base").assert_agree()
        except rparity.RparityError as error:
            assert "is stale: the parameter scale" in str(error)
    spread.run(f"{RUN} --shard-size 6")
    spread.run("rparity run pair.yaml --out clean")
    assert (spread.folder / "out/summary.json").read_bytes() == (spread.folder / "clean/summary.json").read_bytes()


def test_a_second_run_into_the_same_folder_is_refused(spread):
    alive = marked(spread)
    hang(spread)
    first = spread.start(CHECK)
    try:
        wait_for_hang(alive)
        assert "Another run is writing" in spread.run(RUN, status=2)
    finally:
        first.kill()
        first.communicate()


def test_running_out_of_room_damages_nothing(spread):
    spread.run(f"{CHECK} --record base")
    spread.edit("pair.yaml", "count: 11", "count: 3000")
    output = spread.run(
        f"{CHECK} --record base",
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert "no room left" in output
    assert spread.summary()["verdict"] == "error"
    spread.edit("pair.yaml", "count: 3000", "count: 11")
    spread.run(f"{CHECK} --baseline base")


@pytest.mark.parametrize("command", [CHECK, RUN])
def test_a_users_file_is_never_replaced(spread, command):
    spread.write({"out/report.html": "mine", "out/notes.txt": "mine"})
    assert "was not written by rparity" in spread.run(command, status=2)
    assert (spread.folder / "out/report.html").read_text() == "mine"
    (spread.folder / "out/report.html").unlink()
    spread.run(command)
    spread.write({"out/summary.md": "edited"})
    spread.run(command, status=2)
    assert [(spread.folder / "out" / name).read_text() for name in ("notes.txt", "summary.md")] == ["mine", "edited"]
