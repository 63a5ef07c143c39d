load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "math",
    srcs = [
        "activation.cc",
        "binary.cc",
        "broadcast.cc",
        "broadcast.h",
        "cast.cc",
        "contraction.cc",
        "contraction.h",
        "cumulative.cc",
        "determinant.cc",
        "einsum.cc",
        "equation.cc",
        "equation.h",
        "extremes.cc",
        "logic.cc",
        "matmul.cc",
        "matrix_product.cc",
        "reduce.cc",
        "unary.cc",
    ],
    hdrs = [
        "activation.h",
        "matrix_product.h",
    ],
    deps = [
        "//runtime/base:text",
        "//runtime/kernels:activation",
        "//runtime/kernels:arithmetic",
        "//runtime/kernels:copy",
        "//runtime/kernels:gemm",
        "//runtime/kernels:loop_nest",
        "//runtime/kernels:short_gemm",
    ],
)

cc_test(
    name = "math_test",
    size = "small",
    srcs = [
        "elementwise_test.cc",
        "products_test.cc",
        "reduce_test.cc",
    ],
    deps = [
        ":math",
        "//graph_engine/ops:inference",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
