load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "array",
    srcs = [
        "generators.cc",
        "indexing.cc",
        "movement.cc",
        "views.cc",
    ],
    deps = [
        "//runtime/kernels:copy",
        "//runtime/kernels:loop_nest",
    ],
)
