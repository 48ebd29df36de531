"""R is installed on first use, safely."""

import time

from rparity.locations import cache_folder

CHECK = "rparity check ref.R port.py --data data.csv"


def test_an_interrupted_install_and_two_at_once_end_in_a_working_r(spread, tmp_path):
    # The downloads are shared, to save time. The path has a space, which R's own scripts cannot take.
    cache = tmp_path / "my cache" / "rparity"
    cache.mkdir(parents=True)
    spread.run(CHECK)
    (cache / "downloads").symlink_to(cache_folder() / "downloads")
    spread.variables["XDG_CACHE_HOME"] = str(cache.parent)
    interrupted = spread.start(CHECK)
    while not any(cache.glob("r/*/lib")):
        assert interrupted.poll() is None
        time.sleep(0.01)
    interrupted.kill()
    interrupted.communicate()
    assert not any(cache.glob("r/*/rparity-complete"))
    both = [spread.start(CHECK) for _ in range(2)]
    outputs = [process.communicate()[0] for process in both]
    assert [process.returncode for process in both] == [0, 0], outputs
    assert sum("100%" in output for output in outputs) == 1


def test_an_unknown_package_is_named(spread):
    assert "r-nosuchpackage" in spread.run(f"{CHECK} --r-package nosuchpackage", status=2)
