load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "nn",
    srcs = [
        "channel_norm.cc",
        "conv.cc",
        "conv_chain.cc",
        "conv_transpose.cc",
        "deform_conv.cc",
        "filters.cc",
        "group_norm.cc",
        "layer_norm.cc",
        "pool.cc",
        "softmax.cc",
        "standardize.h",
        "unpool.cc",
        "window.cc",
    ],
    hdrs = [
        "filters.h",
        "stencil.h",
        "window.h",
    ],
    deps = [
        "//graph_engine/ops/math",
        "//runtime/kernels:arithmetic",
        "//runtime/kernels:byte_pool",
        "//runtime/kernels:channelwise",
        "//runtime/kernels:conv",
        "//runtime/kernels:conv_chain",
        "//runtime/kernels:copy",
        "//runtime/kernels:loop_nest",
        "//runtime/kernels:normalize",
        "//runtime/kernels:patches",
        "//runtime/kernels:planar_conv",
        "//runtime/kernels:real_gemm",
        "//runtime/kernels:rms_norm",
        "//runtime/kernels:window",
    ],
)

cc_test(
    name = "nn_test",
    size = "small",
    srcs = [
        "conv_test.cc",
        "normalization_test.cc",
        "pool_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":nn",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
