import re
from pathlib import Path

import pytest

import pyimpl
import rparity

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "library.md"
LECTURES = (ROOT / "docs" / "lectures.md").read_text(encoding="utf-8")


def test_the_worked_example_prints_what_it_shows(capsys):
    text = PAGE.read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", text, re.DOTALL)
    assert len(blocks) == text.count("```python") > 0
    namespace = {"__name__": "__main__"}
    for code, shown in blocks:
        exec(code, namespace)
        assert capsys.readouterr().out.split() == shown.split()


def test_every_name_in_the_map_of_the_lectures_exists_and_every_pair_is_in_it():
    maps = LECTURES.partition("## If you have")[0]
    rows = [line.split("|")[2:4] for line in maps.splitlines() if line.startswith("|") and line.endswith("` |")]
    assert len(rows) == maps.count("\n| ") - 2
    names, pairs = ({name for row in rows for name in re.findall("`(.*?)`", row[column])} for column in (0, 1))
    for name in names:
        owner, _, member = name.partition(".")
        assert owner in pyimpl.__all__
        found = getattr(pyimpl, owner)
        assert not member or hasattr(found, member) or member in found.__dataclass_fields__, name
    assert pairs == {path.parent.name for path in ROOT.glob("workflow/pairs/*/pair.yaml")}
    assert all((ROOT / path).is_file() for path in re.findall(r"`(\S+/\S+\.\w+)`", maps))


@pytest.mark.parametrize(("answer", "cause"), [("m1 / m2", None), ("m2 / m1", "reciprocal")])
def test_a_pair_can_be_pointed_at_an_original_script(tmp_path, answer, cause):
    (tmp_path / "workflow").symlink_to(ROOT / "workflow")
    (tmp_path / "original.pair.yaml").write_text(re.search(r"```yaml\n(.*?)```", LECTURES, re.DOTALL)[1])
    (tmp_path / "Model_Comparison_Rcode2.r").write_text(
        "counts <- c(3, 1, 6, 2, 5)\n"
        "m1 <- 3^(mean(counts) + 3) * gamma(sum(counts) + 3) / gamma(mean(counts) + 3) / 7^(sum(counts) + 3)\n"
        "m2 <- gamma(sum(counts) + 1) / gamma(mean(counts) + 1) / 5^(sum(counts) + 1)\n"
        f"BF <- {answer}\n"
    )
    result = rparity.run_pair(tmp_path / "original.pair.yaml")
    assert (result.verdict, result.quantity("BF").cause) == ("differ" if cause else "agree", cause)


def test_every_public_function_is_timed():
    source = (ROOT / "benchmarks" / "library.py").read_text(encoding="utf-8")
    functions = [name for name in pyimpl.__all__ if name.islower()]
    assert [name for name in functions if f"pyimpl.{name}" not in source] == []
