load(":kernel.bzl", "kernel_library")

package(default_visibility = ["//:runtime_users"])

kernel_library(
    name = "instruction_set",
    deps = ["//runtime/base:stopwatch"],
)

kernel_library(
    name = "activation",
)

kernel_library(
    name = "arithmetic",
)

kernel_library(
    name = "normalize",
)

cc_library(
    name = "loop_nest",
    hdrs = ["loop_nest.h"],
    deps = [
        "//runtime/tensor",
        "//runtime/threads",
    ],
)

kernel_library(
    name = "copy",
    deps = [
        ":loop_nest",
        "//runtime/tensor",
        "//runtime/threads",
    ],
)

cc_library(
    name = "grid",
    srcs = ["grid.cc"],
    hdrs = ["grid.h"],
    visibility = ["//visibility:private"],
    deps = ["//runtime/base:arithmetic"],
)

kernel_library(
    name = "gemm",
    inlines = [
        "gemm_tile-inl.h",
        "tiles-inl.h",
    ],
    deps = [
        ":activation",
        ":copy",
        ":grid",
        "//runtime/tensor",
        "//runtime/threads",
    ],
)

cc_library(
    name = "window",
    hdrs = ["window.h"],
    deps = ["//runtime/base:arithmetic"],
)

kernel_library(
    name = "channelwise",
    deps = [
        ":gemm",
        ":window",
        "//runtime/threads",
    ],
)

cc_library(
    name = "conv",
    srcs = ["conv.cc"],
    hdrs = ["conv.h"],
    deps = [
        ":channelwise",
        ":copy",
        ":gemm",
        ":short_gemm",
        ":window",
        ":winograd",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_library(
    name = "conv_chain",
    srcs = ["conv_chain.cc"],
    hdrs = ["conv_chain.h"],
    deps = [
        ":conv",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

kernel_library(
    name = "short_gemm",
    dot_products = True,
    inlines = [
        "gemm_tile-inl.h",
        "tiles-inl.h",
        "short_tile-inl.h",
    ],
    deps = [
        ":copy",
        ":gemm",
        ":grid",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

kernel_library(
    name = "winograd",
    inlines = [
        "gemm_tile-inl.h",
        "tiles-inl.h",
        "winograd_compact-inl.h",
        "winograd_transforms-inl.h",
    ],
    deps = [
        ":copy",
        ":gemm",
        ":grid",
        ":window",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_library(
    name = "patches",
    srcs = ["patches.cc"],
    hdrs = ["patches.h"],
    deps = [
        ":window",
        "//third_party:absl",
    ],
)

cc_library(
    name = "planar_conv",
    srcs = ["planar_conv.cc"],
    hdrs = ["planar_conv.h"],
    deps = [
        ":conv",
        ":copy",
        ":patches",
        ":window",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_library(
    name = "real_gemm",
    srcs = ["real_gemm.cc"],
    hdrs = ["real_gemm.h"],
    deps = [
        ":gemm",
        "//runtime/threads",
    ],
)

kernel_library(
    name = "rms_norm",
)

kernel_library(
    name = "vector_products",
    deps = [":gemm"],
)

cc_library(
    name = "grouped_attention",
    srcs = ["grouped_attention.cc"],
    hdrs = ["grouped_attention.h"],
    deps = [
        ":gemm",
        ":vector_products",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_library(
    name = "attention",
    srcs = ["attention.cc"],
    hdrs = ["attention.h"],
    deps = [
        ":grouped_attention",
        ":normalize",
        "//runtime/threads",
    ],
)

kernel_library(
    name = "quantize",
    inlines = ["quantize-inl.h"],
    deps = ["//runtime/tensor"],
)

kernel_library(
    name = "integer_gemm",
    dot_products = True,
    inlines = [
        "integer_output-inl.h",
        "integer_tile-inl.h",
        "quantize-inl.h",
        "tiles-inl.h",
    ],
    deps = [
        ":activation",
        ":grid",
        ":quantize",
        ":window",
        "//runtime/base:arithmetic",
        "//runtime/threads",
    ],
)

kernel_library(
    name = "byte_pool",
    deps = [
        ":window",
        "//runtime/threads",
    ],
)

kernel_library(name = "tally")

cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":instruction_set",
        "//runtime/testing:random",
        "//runtime/testing:test",
        "//runtime/threads",
    ],
)

cc_test(
    name = "kernels_test",
    size = "small",
    srcs = [
        "elementwise_test.cc",
        "gemm_test.cc",
        "integer_test.cc",
        "normalize_test.cc",
        "short_gemm_test.cc",
        "window_test.cc",
        "window_testing.h",
        "winograd_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":activation",
        ":arithmetic",
        ":attention",
        ":byte_pool",
        ":channelwise",
        ":conv",
        ":conv_chain",
        ":copy",
        ":gemm",
        ":grid",
        ":grouped_attention",
        ":integer_gemm",
        ":loop_nest",
        ":normalize",
        ":quantize",
        ":short_gemm",
        ":testing",
        ":window",
        ":winograd",
        "//runtime/testing:test",
        "//runtime/threads",
    ],
)

cc_binary(
    name = "kernel_benchmark",
    testonly = True,
    srcs = ["kernel_benchmark.cc"],
    deps = [
        ":attention",
        ":channelwise",
        ":conv",
        ":gemm",
        ":instruction_set",
        ":normalize",
        "//runtime/base:stopwatch",
        "//runtime/testing:random",
        "//runtime/threads",
        "//third_party:absl",
        "//third_party:benchmark",
    ],
)
