import ast
from pathlib import Path

import filmmap

STAGES = [
    *("sources", "motion", "inference", "mapping", "assessment", "outputs", "simulation"),
    *("labels", "evaluation", "adapting", "training", "jobs", "cli"),
]


def test_imports_run_one_way():
    backwards = []
    for position, stage in enumerate(STAGES):
        for path in (Path(filmmap.__file__).parent / stage).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                parts = (node.module or "").split(".") if isinstance(node, ast.ImportFrom) else []
                if parts[:1] == ["filmmap"] and set(parts[1:2]) & set(STAGES[position + 1 :]):
                    backwards.append((path.name, node.module))
    assert backwards == []
