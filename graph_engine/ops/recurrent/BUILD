load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "recurrent",
    srcs = [
        "cell.h",
        "gate_function.cc",
        "gate_function.h",
        "layer.cc",
        "layer.h",
        "quantized_lstm.cc",
        "recurrent.cc",
    ],
    deps = [
        "//graph_engine/ops/quantized",
        "//runtime/kernels:activation",
        "//runtime/kernels:real_gemm",
    ],
)

cc_test(
    name = "recurrent_test",
    size = "small",
    srcs = ["recurrent_test.cc"],
    tags = ["threaded"],
    deps = [
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
