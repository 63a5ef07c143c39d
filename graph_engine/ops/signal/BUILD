load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "signal",
    srcs = [
        "fft.cc",
        "fft.h",
        "fourier.cc",
        "mel.cc",
        "sizes.h",
    ],
    deps = ["//graph_engine/ops/array"],
)

cc_test(
    name = "signal_test",
    size = "small",
    srcs = ["signal_test.cc"],
    deps = [
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
