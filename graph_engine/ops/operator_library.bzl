"""A library of operators."""

def operator_library(name, deps = [], **kwargs):
    """A `cc_library` whose operators register themselves, with what every operator needs.

    Args:
      name: the target's name, which goes into the list of //graph_engine/ops:operators.
      deps: kernels and other libraries.
      **kwargs: for `cc_library`.
    """
    native.cc_library(
        name = name,
        deps = deps + [
            "//graph_engine/ir",
            "//graph_engine/ops:operator",
            "//graph_engine/ops/work",
            "//runtime/base:arithmetic",
            "//runtime/base:status",
            "//runtime/tensor",
            "//runtime/threads",
            "//third_party:absl",
        ],
        alwayslink = True,
        **kwargs
    )
