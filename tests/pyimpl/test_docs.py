import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "library.md"


def test_the_worked_example_prints_what_it_shows(capsys):
    text = PAGE.read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", text, re.DOTALL)
    assert len(blocks) == text.count("```python") > 0
    namespace = {"__name__": "__main__"}
    for code, shown in blocks:
        exec(code, namespace)
        assert capsys.readouterr().out.split() == shown.split()
