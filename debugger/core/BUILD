package(default_visibility = ["//:applications"])

cc_library(
    name = "tensors",
    srcs = [
        "conditions.cc",
        "slice.cc",
        "tensor_data.cc",
        "tensor_view.cc",
        "value_text.cc",
    ],
    hdrs = [
        "conditions.h",
        "fault.h",
        "figures.h",
        "slice.h",
        "tensor_data.h",
        "tensor_view.h",
        "value_text.h",
    ],
    deps = [
        "//graph_engine/trace:ms_graph",
        "//graph_engine/trace:ms_messages",
        "//graph_engine/trace:statistics",
        "//runtime/base:arithmetic",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/tensor:difference",
        "//runtime/tensor:json",
        "//runtime/tensor:npy",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "graph_tree",
    srcs = [
        "graph_builder.cc",
        "graph_tree.cc",
    ],
    hdrs = ["graph_tree.h"],
    deps = [
        ":tensors",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "link",
    srcs = ["driver.cc"],
    hdrs = [
        "driver.h",
        "link.h",
    ],
    deps = [
        ":tensors",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "session",
    srcs = [
        "session.cc",
        "watchpoints.cc",
    ],
    hdrs = [
        "events.h",
        "session.h",
        "tensor_cache.h",
        "watchpoints.h",
    ],
    deps = [
        ":graph_tree",
        ":link",
        ":tensors",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_test(
    name = "conditions_test",
    size = "small",
    srcs = ["conditions_test.cc"],
    deps = [
        ":tensors",
        "//runtime/testing:test",
    ],
)

cc_test(
    name = "tensor_view_test",
    size = "small",
    srcs = ["tensor_view_test.cc"],
    deps = [
        ":tensors",
        "//runtime/testing:test",
    ],
)
