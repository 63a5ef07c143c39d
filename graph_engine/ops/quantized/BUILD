load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "quantized",
    srcs = [
        "conv.cc",
        "dynamic.cc",
        "fused.cc",
        "matmul.cc",
        "parameters.cc",
        "quantize.cc",
    ],
    hdrs = [
        "dynamic.h",
        "fused.h",
        "matmul.h",
        "parameters.h",
    ],
    deps = [
        "//graph_engine/ops/math",
        "//graph_engine/ops/nn",
        "//runtime/kernels:copy",
        "//runtime/kernels:integer_gemm",
        "//runtime/kernels:patches",
        "//runtime/kernels:quantize",
    ],
)

cc_test(
    name = "quantized_test",
    size = "small",
    srcs = ["quantized_test.cc"],
    deps = [
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
