load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

cc_library(
    name = "tables",
    srcs = [
        "key_index.cc",
        "lists.cc",
    ],
    hdrs = [
        "key_index.h",
        "lazy.h",
        "lists.h",
        "rows.h",
    ],
    deps = [
        "//graph_engine/ir",
        "//graph_engine/ops:operator",
        "//runtime/base:fork_delay",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "forest",
    srcs = [
        "forest.cc",
        "forest_walker.cc",
    ],
    hdrs = [
        "forest.h",
        "forest_walker.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":tables",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

operator_library(
    name = "ml",
    srcs = [
        "columns.cc",
        "coupling.cc",
        "coupling.h",
        "encoders.cc",
        "features.cc",
        "linear.cc",
        "maps.cc",
        "products.cc",
        "products.h",
        "scores.cc",
        "scores.h",
        "similarities.cc",
        "similarities.h",
        "svm.cc",
        "tree_attributes.cc",
        "tree_attributes.h",
        "trees.cc",
    ],
    deps = [
        ":forest",
        ":tables",
        "//runtime/base:text",
        "//runtime/kernels:activation",
        "//runtime/kernels:gemm",
    ],
)

cc_test(
    name = "ml_test",
    size = "small",
    srcs = [
        "features_test.cc",
        "forest_test.cc",
        "models_test.cc",
        "testing.h",
        "trees_test.cc",
    ],
    deps = [
        ":forest",
        "//graph_engine/ir:printer",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/tensor",
        "//runtime/testing:test",
        "//runtime/threads",
        "//third_party:absl",
    ],
)
