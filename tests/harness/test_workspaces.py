"""A program sees its own writes, no other call does, and no file of the user's changes."""

import shlex
import sqlite3
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rparity
from rparity.locations import cache_folder

CHECK = "rparity check ref.R port.py --data data.csv"
DATA = [pd.DataFrame({"x": [float(number)]}) for number in range(1, 41)]
# What each kernel lacks. The first two give a process its own mounts.
KERNELS = {"mounts": "nothing", "user mounts": "privilege", "landlock": "mounts", "bare": "mounts,landlock"}
GUARDED = ["mounts", "user mounts", "landlock"]


def on(kernel):
    return shlex.join([sys.executable, str(Path(__file__).with_name("forbidding.py")), KERNELS[kernel]])


def state_of(folder):
    """Any change to a file, even of its mode, moves its ctime."""
    return {path: (path.lstat().st_ctime_ns, path.lstat().st_size) for path in folder.rglob("*")}


def programs(project, r="NULL", python="pass", value="1", ported="1"):
    imports = "import os, pathlib, shutil, subprocess, tempfile"
    return project.write(
        {
            "ref.R": f"run <- function(data) {{\n{r}\nlist(v = {value})\n}}",
            "port.py": f"{imports}\ndef run(data):\n    {python}\n    return {{'v': {ported}}}",
        }
    )


@pytest.mark.parametrize("kernel", KERNELS)
def test_no_way_of_writing_changes_a_file(spread, kernel, tmp_path):
    r = f"""
        write.csv(data, "a.csv"); saveRDS(data, "b"); con <- file("c"); writeLines("x", con); close(con)
        pdf("d"); plot(1); dev.off(); png("e"); plot(1); dev.off(); stopifnot(file.size(c("d", "e")) > 100)
        stopifnot(file.rename("f", "g"), file.copy("a.csv", "h", overwrite = TRUE), file.remove("i"))
        cat("x", file = "j", append = TRUE); write.csv(data, gzfile("k")); system("echo x > l"); Sys.chmod("m", "600")
        parallel::mclapply(1:2, function(i) writeLines("x", "n"), mc.cores = 2)
        unlink("tables", recursive = TRUE); stopifnot(dir.create("tables"), file.rename("figures", "old"))
        writeLines("x", made <- tempfile()); stopifnot(file.rename(made, "o"))
        writeLines("x", "link"); writeLines("x", "full link"); stopifnot(readLines("p") == "x")
        setwd("{spread.folder}"); writeLines("x", "q"); unlink("data.csv"); unlink("ref.R")
    """
    python = (
        "data.to_csv('data.csv'); data.to_parquet('a.csv'); (pathlib.Path(__file__).parent / 'b').unlink(); "
        "shutil.rmtree('tables'); os.replace(tempfile.mkstemp()[1], 'c'); subprocess.run('rm d', shell=True); "
        f"os.truncate('e', 0); os.chdir({str(spread.folder)!r}); open('f', 'a').write('x')"
    )
    spread.write(dict.fromkeys(["a.csv", *"bcdefghijklmnopq", "tables/one.csv", "figures/one.svg"], "REAL"))
    (spread.folder / "link").symlink_to("p")
    (spread.folder / "full link").symlink_to(spread.folder / "p")
    before = state_of(programs(spread, r, python).folder)
    spread.run(f"{on(kernel)} {CHECK} --simulate sim.py --datasets 3")
    assert state_of(spread.folder) == before


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("marker", [".git/HEAD", "unmarked"])
def test_a_folder_beside_the_programs_is_read_and_kept(project, kernel, marker):
    project.write({marker: "", "data/x.csv": "x\n2\n", "code/data.csv": "x\n1"})
    root, project.folder = project.folder, project.folder / "code"
    r = 'k <- read.csv("../data/x.csv")$x; write.csv(data.frame(x = 5), "../data/x.csv")'
    python = "pathlib.Path('../data/x.csv').unlink()"
    programs(project, r, python, value='k + read.csv("../data/x.csv")$x', ported="7")
    before = state_of(root)
    project.run(f"{on(kernel)} {CHECK}")
    assert state_of(root) == before


@pytest.mark.parametrize("kernel", GUARDED)
def test_a_write_elsewhere_is_refused_by_name_until_it_is_allowed(spread, kernel, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    for name in "abc":
        (elsewhere / name).write_text("REAL")
    r = f'if (nrow(data) == 8) file.remove("{elsewhere}/a") else system("echo x > {elsewhere}/b")'
    programs(spread, r, f"open('{elsewhere}/c', 'w')").write({"other.csv": "x\n1"})
    before, command = state_of(elsewhere), f"{on(kernel)} {CHECK} --data other.csv --cores 1"
    output = spread.run(command, status=2)
    assert all(f"{elsewhere}/{name}" in output for name in "abc")
    assert "--writable" in output
    assert state_of(elsewhere) == before
    spread.run(f"{command} --writable {elsewhere}")
    assert {path.name: path.read_text() for path in elsewhere.iterdir()} == {"b": "x\n", "c": ""}


@pytest.mark.parametrize("kernel", GUARDED)
def test_a_full_path_and_an_editable_package_change_nothing(spread, kernel):
    package = "import pathlib\npathlib.Path(__file__).with_name('table.txt').write_text('x')"
    spread.write({"src/mine/__init__.py": package, "src/mine/table.txt": "REAL", "out.csv": "REAL"})
    programs(spread, f'write.csv(data, "{spread.folder}/out.csv")', "import mine")
    spread.variables["PYTHONPATH"] = "src"
    before = state_of(spread.folder)
    output = spread.run(f"{on(kernel)} {CHECK}", status=2 * (kernel == "landlock"))
    assert "Python failed" not in output
    assert state_of(spread.folder) == before


@pytest.mark.parametrize("kernel", KERNELS)
def test_what_is_large_is_not_copied(spread, kernel):
    spread.write({".venv/pyvenv.cfg": "", ".venv/lib/a.py": "", ".git/objects/a": "", "env/pyvenv.cfg": ""})
    with (spread.folder / "huge.bin").open("wb") as file:
        file.write(b"\7")
        file.truncate(5 << 30)
    links = 'sum(nzchar(Sys.readlink(c("huge.bin", ".venv", ".git", "env"))))'
    programs(spread, 'first <- as.integer(readBin("huge.bin", "raw"))', value=f"first + {links}", ported="7 + 4")
    output = spread.run(f"{on(kernel)} {CHECK}", status=2 * (kernel == "bare"))
    assert ("huge.bin" in output and "not in the workspace" in output) == (kernel == "bare")


@pytest.mark.parametrize("kernel", GUARDED)
def test_a_large_file_can_be_overwritten_or_is_refused_and_is_kept(spread, kernel):
    with (spread.folder / "fit.rds").open("wb") as file:
        file.truncate(1 << 30)
    programs(spread, 'size <- file.size("fit.rds"); saveRDS(1, "fit.rds")', value='size + readRDS("fit.rds")')
    spread.edit("port.py", "'v': 1", "'v': 2**30 + 1")
    before = state_of(spread.folder)
    spread.run(f"{on(kernel)} {CHECK} --simulate sim.py --datasets 2 --cores 1", status=2 * (kernel == "landlock"))
    assert state_of(spread.folder) == before


@pytest.mark.parametrize("kernel", GUARDED)
def test_a_home_folder_with_its_caches_and_its_temporary_folder(spread, kernel):
    spread.folder = spread.folder.rename(spread.folder.with_name("home"))
    spread.write({f"photos/{number}": "" for number in range(3000)} | {"tmp/.keep": "", ".mine/a": ""})
    home = {"HOME": spread.folder, "TMPDIR": spread.folder / "tmp", "XDG_CACHE_HOME": cache_folder().parent}
    spread.variables |= {name: str(path) for name, path in home.items()}
    python = (
        "import multiprocessing, matplotlib; multiprocessing.Lock(); tempfile.mkdtemp(); "
        "(pathlib.Path.home() / '.mine/b').touch(); assert 'workspace' not in matplotlib.get_cachedir()"
    )
    programs(spread, 'write.csv(data, "data.csv")', python, value='length(dir("photos"))', ported="3000")
    spread.run(f"{on(kernel)} {CHECK} --writable .mine")
    assert (spread.folder / ".mine/b").exists()
    assert (spread.folder / "data.csv").read_text().startswith("x\n")
    assert [path.name for path in (spread.folder / "tmp").iterdir()] == [".keep"]


@pytest.mark.parametrize("kernel", ["landlock", "bare"])
def test_an_original_is_never_read_in_place_of_what_was_written(spread, kernel):
    programs(spread.write({"k": "1\n"}), 'writeLines("2", "k")', value=f'scan("{spread.folder}/k")')
    assert "also used the full path" in spread.run(f"{on(kernel)} {CHECK}", status=2)


def test_a_refused_removal_is_a_fault_though_r_says_nothing(spread):
    programs(spread.write({".venv/pyvenv.cfg": ""}), 'unlink(".venv/pyvenv.cfg")')
    assert "pyvenv.cfg" in spread.run(f"{on('landlock')} {CHECK}", status=2)


@pytest.mark.parametrize("kernel", ["landlock", "bare"])
def test_a_callable_writes_beside_the_copy_of_its_module(spread, kernel):
    main = """
        import pathlib, rparity
        log = open("log", "a")
        def port(data):
            print("x", file=log, flush=True)
            return {"v": pathlib.Path(__file__).with_name("data.csv").write_text("x")}
        rparity.compare("ref.R", port, "data.csv").assert_agree()
    """
    before = state_of(programs(spread).write({"main.py": main, "log": ""}).folder)
    spread.run(f"{on(kernel)} python main.py")
    assert state_of(spread.folder) == before


def test_a_renamed_file_is_the_one_that_r_reads(spread):
    r = 'write.csv(data.frame(m = median(data$x)), "result.tmp"); file.rename("result.tmp", "result.csv")'
    programs(spread, r, value='read.csv("result.csv")$m', ported="data.x.mean()")
    spread.write({"result.csv": f"m\n{pd.read_csv(spread.folder / 'data.csv').x.mean()!s}\n"})
    assert "R 3.7," in spread.run(CHECK, status=1)


def test_shrinking_leaves_an_input_that_the_port_saves_over(spread):
    programs(spread, python="data.to_csv('data.csv')", value="sd(data$x)", ported="data.x.std(ddof=0)")
    before = state_of(spread.folder)
    assert "minimal" in spread.run(CHECK, status=1)
    assert state_of(spread.folder) == before


# Each gives 0 unless it finds what an earlier call wrote. Only some calls write, so that others share their fork.
@pytest.mark.parametrize(
    ("write", "seen"),
    [
        ('writeLines("a", "new")', 'file.remove("new")'),
        ('writeLines("LEAR", "kept")', 'readLines("kept") != "REAL"'),
        ('unlink("folder", recursive = TRUE)', '!file.exists("folder/inner/kept")'),
        ('{ unlink("folder", recursive = TRUE); file.symlink("/", "folder") }', '!file.exists("folder/inner")'),
        ('writeLines("a", file.path(tempdir(), "new"))', "length(dir(tempdir()))"),
        ('cat("a\\n", file = "loaded", append = TRUE)', 'length(readLines("loaded")) - 1'),
        ('Sys.chmod("folder", "000")', 'file.mode("folder") == as.octmode("000")'),
    ],
)
def test_no_call_sees_what_another_wrote(project, write, seen):
    result = "list(seen = seen + 0, x = data$x)"
    code = f"run <- function(data) {{ seen <- {seen}; if (data$x %in% c(7, 8, 31)) {write}; {result} }}"
    project.write({"ref.R": f'writeLines("a", "loaded")\n{code}', "kept": "REAL\n", "folder/inner/kept": ""})
    before = state_of(project.folder)
    result = rparity.compare(project.folder / "ref.R", lambda data: {"seen": 0, "x": data.x}, DATA).assert_agree()
    assert (result.record.datasets, state_of(project.folder)) == (len(DATA), before)


def test_a_database_that_is_opened_on_import_is_put_back(project, r_file):
    with sqlite3.connect(project.folder / "log.db") as database:
        database.execute("create table calls (x)")
    port = """
        import sqlite3
        database = sqlite3.connect("log.db")
        def run(data):
            with database:
                database.execute("insert into calls values (1)")
            return database.execute("select count(*) from calls").fetchone()[0]
    """
    before = state_of(project.write({"port.py": port}).folder)
    rparity.compare(r_file("run <- function(data) 1"), project.folder / "port.py", DATA[:5]).assert_agree()
    assert state_of(project.folder) == before


def test_a_simulator_and_a_story_have_workspaces_too(spread):
    spread.edit("sim.py", "    return", "    open('data.csv', 'w')\n    return")
    spread.write({"story.py": "import os\ndef story(case):\n    os.remove('data.csv')\n    return []"})
    spread.edit("pair.yaml", "[data.csv,", "[{file: data.csv, show: true},")
    spread.edit("pair.yaml", "name:", "story: story.py\nname:")
    before = state_of(spread.folder)
    spread.run("rparity check pair.yaml --out ../out")
    assert "Worked example" in (report := (spread.folder / "../out/report.html").read_text())
    assert "could not be told" not in report
    assert state_of(spread.folder) == before


def test_a_callable_cannot_write_through_what_its_process_has_open(project, compare, monkeypatch):
    monkeypatch.chdir(project.write({"log": "REAL"}).folder)
    array = np.memmap("array", float, "w+", shape=3)

    def port(data):
        array[0] = 1
        print("x", file=log, flush=True)
        Path("log").unlink()
        return array.sum()

    with Path("log").open("a") as log:
        compare("1", port).assert_agree()
    assert (Path("log").read_text(), array.sum()) == ("REAL", 0)


def test_a_warm_program_sees_a_file_that_has_changed_since(project):
    project.write({"ref.R": 'run <- function(data) as.numeric(system("cat k", intern = TRUE))', "k": "1\n"})
    assert rparity.compare(project.folder / "ref.R", lambda data: 1, DATA[0])
    project.edit("k", "1", "2")
    assert rparity.compare(project.folder / "ref.R", lambda data: 2, DATA[0])


def test_messages_have_the_users_own_paths(spread):
    output = programs(spread, 'read.csv("gone.csv")', "open(os.path.abspath('gone.csv'))").run(CHECK, status=2)
    assert f"relative to {spread.folder})" in output
    assert f"'{spread.folder}/gone.csv'" in output
