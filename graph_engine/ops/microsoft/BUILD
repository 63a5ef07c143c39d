load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "microsoft",
    srcs = [
        "block_weights.cc",
        "distance.cc",
        "embedding.cc",
        "fused_matmul.cc",
        "gelu.cc",
        "group_query_attention.cc",
        "integer_products.cc",
        "layer_norm.cc",
        "masked_attention.cc",
        "masked_attention.h",
        "multi_head_attention.cc",
        "qlinear.cc",
        "qlinear.h",
        "qlinear_reductions.cc",
        "refusals.h",
        "self_attention.cc",
    ],
    deps = [
        "//graph_engine/ops/attention",
        "//graph_engine/ops/math",
        "//graph_engine/ops/nn",
        "//graph_engine/ops/quantized",
        "//runtime/kernels:activation",
        "//runtime/kernels:arithmetic",
        "//runtime/kernels:copy",
        "//runtime/kernels:gemm",
        "//runtime/kernels:grouped_attention",
        "//runtime/kernels:loop_nest",
        "//runtime/kernels:normalize",
        "//runtime/kernels:rms_norm",
    ],
)

cc_test(
    name = "microsoft_test",
    size = "small",
    srcs = [
        "attention_test.cc",
        "float_test.cc",
        "integer_test.cc",
        "testing.h",
    ],
    tags = ["threaded"],
    deps = [
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
