load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "nn",
    srcs = [
        "attention.cc",
        "conv.cc",
        "normalization.cc",
        "pool.cc",
        "window.cc",
    ],
    hdrs = ["window.h"],
    deps = [
        "//graph_engine/ops/math",
        "//runtime/kernels:attention",
        "//runtime/kernels:channelwise",
        "//runtime/kernels:conv",
        "//runtime/kernels:copy",
        "//runtime/kernels:loop_nest",
        "//runtime/kernels:normalize",
        "//runtime/kernels:window",
    ],
)
