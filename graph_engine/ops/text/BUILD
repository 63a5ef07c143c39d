load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "text",
    srcs = [
        "murmur_hash.cc",
        "pattern.h",
        "split.cc",
        "strings.cc",
        "tf_idf.cc",
        "unicode.cc",
    ],
    hdrs = ["unicode.h"],
    deps = [
        "//graph_engine/ops/ml:tables",
        "//runtime/base:fork_delay",
        "//runtime/base:text",
        "//runtime/kernels:loop_nest",
        "//third_party:re2",
    ],
)

cc_test(
    name = "text_test",
    size = "small",
    srcs = [
        "fork_test.cc",
        "text_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":text",
        "//graph_engine/ops/ml:tables",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
