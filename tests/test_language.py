import ast
from pathlib import Path
from string import Formatter

import filmmap
from filmmap.language import chinese


def phrases():
    for path in Path(filmmap.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            called = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "say"
            if called and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def test_every_phrase_has_its_chinese_with_the_same_values():
    def values(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    said = set(phrases())
    assert len(said) > 20
    assert [phrase for phrase in said if phrase not in chinese() or values(phrase) != values(chinese()[phrase])] == []
