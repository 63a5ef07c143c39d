load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "array",
    srcs = [
        "gather.cc",
        "generators.cc",
        "indices.cc",
        "indices.h",
        "movement.cc",
        "nonzero.cc",
        "pad.cc",
        "random.cc",
        "random_source.cc",
        "random_source.h",
        "rearrange.cc",
        "scatter.cc",
        "slice.cc",
        "sorting.cc",
        "views.cc",
    ],
    hdrs = ["elements.h"],
    deps = [
        "//runtime/kernels:copy",
        "//runtime/kernels:loop_nest",
    ],
)

cc_test(
    name = "array_test",
    size = "small",
    srcs = [
        "array_test.cc",
        "random_test.cc",
    ],
    deps = [
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
