load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "control",
    srcs = [
        "body.h",
        "if.cc",
        "loop.cc",
        "optional.cc",
        "outputs.cc",
        "outputs.h",
        "scan.cc",
        "sequence.cc",
    ],
    deps = [
        "//runtime/kernels:copy",
        "//runtime/kernels:loop_nest",
    ],
)
