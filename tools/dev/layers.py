"""Holds Bazel's dependency graph to the layers of docs/architecture.md."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping

from tools.dev.workspace import ROOT, bazel

BELOW = {
    "third_party": set(),
    "runtime": {"third_party"},
    "profiling": {"third_party", "runtime"},
    "mindrecord": {"third_party", "runtime"},
    "graph_engine": {"third_party", "runtime", "profiling"},
    "debugger": {"third_party", "runtime", "profiling", "mindrecord", "graph_engine"},
}
# These parts of the engine may use records too.
ON_TOP_OF_THE_ENGINE = ("//graph_engine/scoring:", "//graph_engine/serving:")
# What linking the first must not pull in.
KEPT_APART = {
    "//graph_engine/session:session": r"//third_party:(grpc|sqlite|arrow)$|//mindrecord",
    "//mindrecord:reader": r"//third_party:(grpc|onnx|arrow)$|//graph_engine",
    "//runtime/batching:batching": r"//third_party:(grpc|onnx)$|//graph_engine",
}

Graph = Mapping[str, set[str]]


def layer_of(label: str) -> str:
    return re.split("[/:]", label)[2]


def reached_from(label: str, graph: Graph) -> set[str]:
    reached, frontier = {label}, {label}
    while frontier := {dep for each in frontier for dep in graph.get(each, ())} - reached:
        reached |= frontier
    return reached


def faults(graph: Graph, public: set[str], documented: set[str]) -> Iterator[str]:
    for label, deps in sorted(graph.items()):
        if (layer := layer_of(label)) not in BELOW:
            continue
        allowed = {layer, *BELOW[layer]}
        if label.startswith(ON_TOP_OF_THE_ENGINE):
            allowed.add("mindrecord")
        yield from (f"{label} uses {dep}" for dep in sorted(deps) if layer_of(dep) not in allowed)
    for label, pattern in KEPT_APART.items():
        if label not in graph:
            yield f"there is no {label}"
        for dep in sorted(reached_from(label, graph)):
            if re.match(pattern, dep):
                yield f"{label} pulls in {dep}"
    yield from (f"{label} is public, but not documented" for label in sorted(public - documented))
    yield from (f"{label} is documented, but not public" for label in sorted(documented - public))


def read_graph() -> Graph:
    query = ("--output=graph", "--nograph:factored", "--graph:node_limit=-1", "--noimplicit_deps")
    graph = defaultdict(set)
    for label, dep in re.findall(r'"(.*)" -> "(.*)"', bazel("query", *query, "//...")):
        graph[label].add(dep)
    return graph


def documented_targets() -> set[str]:
    rows = re.findall(r"^\| (`//.*?) \|", (ROOT / "docs/installing.md").read_text(), re.MULTILINE)
    labels = re.findall(r"`(//.*?)`", " ".join(rows))
    return {label if ":" in label else f"{label}:{label.rpartition('/')[2]}" for label in labels}


def main() -> int:
    public = bazel("query", 'attr(visibility, "//visibility:public", kind(rule, //...))').split()
    found = list(faults(read_graph(), set(public), documented_targets()))
    print("\n".join(found) or "the layers hold")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
