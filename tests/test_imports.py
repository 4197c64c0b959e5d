"""import-linter keeps the packages in layers. This keeps the modules within a package from importing in a circle."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_names(path, package):
    """Each imported name with the module that it comes from, also in functions and for type checking only."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((f"{source}.{alias.name}", source) for alias in node.names)


def test_no_modules_import_each_other_in_a_circle():
    imports = {}
    for path in [*ROOT.glob("kbandit/**/*.py"), *ROOT.glob("gui/**/*.py")]:
        package = ".".join(path.parent.relative_to(ROOT).parts)
        package = package if package.startswith("kbandit") else f"kbandit.{package}"
        imports[f"{package}.{path.stem}".removesuffix(".__init__")] = list(imported_names(path, package))
    graph = {
        module: {name if name in imports else source for name, source in names} for module, names in imports.items()
    }
    assert "kbandit.study.model" in graph["kbandit.study.units"]
    TopologicalSorter(graph).prepare()  # its CycleError names the circle
