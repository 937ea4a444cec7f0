import graphlib

import pytest


def test_no_files_import_each_other_in_a_cycle():
    graph = pytest.importorskip("grimp").build_graph("irframe", "irframe_builtins", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    views = {module for module in graph.modules if module.startswith("irframe.report")}
    imports["irframe.results.explanation"] -= views  # its methods for views, the one exception
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules)
