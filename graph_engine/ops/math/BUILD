load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "math",
    srcs = [
        "activation.cc",
        "binary.cc",
        "cast.cc",
        "matmul.cc",
        "reduce.cc",
        "unary.cc",
    ],
    hdrs = ["activation.h"],
    deps = [
        "//runtime/kernels:activation",
        "//runtime/kernels:arithmetic",
        "//runtime/kernels:copy",
        "//runtime/kernels:gemm",
        "//runtime/kernels:loop_nest",
    ],
)
