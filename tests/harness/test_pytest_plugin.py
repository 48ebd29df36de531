"""Pair files as tests, and the `parity` fixture."""

TESTS = """
    import pandas as pd
    import port
    from hypothesis import given, settings, strategies as st

    def test_fixed(parity):
        parity("ref.R", port.run, pd.DataFrame({"x": [1.0, 2.5, 9.0]}))

    @given(st.lists(st.integers(1, 99), min_size=2, unique=True))
    @settings(max_examples=5, deadline=None, derandomize=True, database=None)
    def test_any(parity, x):
        parity("ref.R", port.run, pd.DataFrame({"x": x}))
"""


def test_pairs_and_fixtures_run_under_xdist(spread):
    assert "3 passed" in spread.write({"test_port.py": TESTS, "other/pair.yaml": "port: 8080"}).run("pytest -n 2")


def test_create_pass_drift_and_update(spread, tmp_path):
    spread.write({"test_port.py": TESTS})
    without_r = f"env XDG_CACHE_HOME={tmp_path / 'empty'} pytest -k 'not any' --rparity-baseline base"
    assert "is missing" in spread.run(without_r, status=1)
    spread.run("pytest -k 'not any' --rparity-record base")
    assert "2 passed" in spread.run(without_r)
    spread.edit("port.py", "ddof=1", "ddof=0")
    output = spread.run(without_r, status=1)
    assert "2 failed" in output
    assert "variance_divisor" in output
    spread.edit("ref.R", "sd(data$x)", "sqrt(mean((data$x - mean(data$x))^2))")
    assert "pytest --rparity-record" in spread.run(without_r, status=1)
    spread.run("pytest -k 'not any' --rparity-record base")
    spread.run(without_r)
    assert not (tmp_path / "empty").exists()


def test_one_warm_r_serves_all_calls(compare):
    groups = {compare('list(group = scan("/proc/self/stat", "")[5])', {}).case().r["group"] for _ in range(3)}
    assert len(groups) == 1


def test_the_port_runs_with_the_tests_own_patches(compare, monkeypatch):
    import statistics

    monkeypatch.setattr(statistics, "fmean", lambda values: 0.0)
    assert not compare("list(m = mean(data$x))", lambda data: {"m": statistics.fmean(data.x)})
