load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "vision",
    srcs = [
        "grid_sample.cc",
        "resampling.cc",
        "resampling.h",
        "resize.cc",
        "resize_passes.cc",
        "resize_passes.h",
        "roi.cc",
        "suppression.cc",
    ],
    deps = ["//graph_engine/ops/nn"],
)

cc_test(
    name = "vision_test",
    size = "small",
    srcs = ["vision_test.cc"],
    deps = [
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
    ],
)
