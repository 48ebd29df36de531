"""rparity among the user's other tools."""

import http.server
import re
import threading
from xml.etree import ElementTree

import pytest

from rparity.sides import mirror
from rparity.sides.r_installation import RInstallation


def test_a_snakemake_profile_that_was_not_given_is_ignored(spread):
    spread.write({"mine/config.yaml": "dry-run: true", "out/.rparity/profiles/default/config.yaml": "dry-run: true"})
    spread.variables["SNAKEMAKE_PROFILE"] = str(spread.folder / "mine")
    assert "R and Python agree" in spread.run("rparity run pair.yaml --out out")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("channels: [defaults, conda-forge]", "conda-forge"),
        ("channel_alias: https://mirror.example/conda/", "https://mirror.example/conda/conda-forge"),
        ("custom_channels: {conda-forge: https://mirror.example/cloud}", "https://mirror.example/cloud/conda-forge"),
        ("channels: [https://mirror.example/conda-forge/]", "https://mirror.example/conda-forge"),
        ("mirrored_channels: {conda-forge: [https://mirror.example/cf]}", "https://mirror.example/cf"),
    ],
)
def test_condas_settings_name_the_mirror(project, monkeypatch, settings, expected):
    monkeypatch.setenv("HOME", str(project.write({".condarc": settings}).folder))
    assert mirror.channel() == expected


def test_r_is_asked_of_the_users_mirror(spread, tmp_path):
    asked = []

    class Empty(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Empty) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        spread.write({"condarc": f"channel_alias: http://127.0.0.1:{server.server_port}/mine"})
        spread.variables |= {"CONDARC": "condarc", "XDG_CACHE_HOME": str(tmp_path / "empty"), "NO_PROXY": "127.0.0.1"}
        assert "R could not be installed" in spread.run("rparity check pair.yaml", status=2)
        server.shutdown()
    assert asked
    assert all(path.startswith("/mine/conda-forge/") for path in asked)


def test_junit_has_only_what_pytests_schema_allows(spread):
    spread.edit("pair.yaml", "name:", "quantities: {sd: {known_difference: Why.}}\nname:")
    spread.edit("port.py", "ddof=1", "ddof=0")
    spread.run("rparity check pair.yaml --out out --no-shrink")
    root = ElementTree.parse(spread.folder / "out" / "junit.xml").getroot()
    assert set(root.attrib) == {"name", "tests", "failures", "errors"}
    assert root[0].attrib == {"name": "spread", "tests": "2", "failures": "0", "errors": "0", "skipped": "1"}


def test_inits_workflow_caches_r_by_its_pin(project):
    project.run("rparity init")
    (key,) = re.findall("key: .*", (project.folder / ".github/workflows/parity.yml").read_text())
    assert f"4.5.3-{RInstallation().prefix.name}" in key
