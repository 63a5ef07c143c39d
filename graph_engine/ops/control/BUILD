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

cc_test(
    name = "control_test",
    size = "small",
    srcs = ["control_test.cc"],
    deps = [
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
    ],
)
