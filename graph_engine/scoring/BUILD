cc_library(
    name = "dataset",
    srcs = [
        "image_folder.cc",
        "image_folder.h",
        "open_dataset.cc",
    ],
    hdrs = [
        "dataset.h",
        "open_dataset.h",
    ],
    visibility = ["//:applications"],
    deps = [
        "//mindrecord:reader",
        "//mindrecord:schema",
        "//runtime/base:file",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_test(
    name = "dataset_test",
    size = "small",
    srcs = ["dataset_test.cc"],
    deps = [
        ":dataset",
        "//mindrecord/testing:fixture",
        "//runtime/base:file",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "in_order",
    hdrs = ["in_order.h"],
    deps = [
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_test(
    name = "in_order_test",
    size = "small",
    srcs = ["in_order_test.cc"],
    tags = ["threaded"],
    deps = [
        ":in_order",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "ranking",
    srcs = ["ranking.cc"],
    hdrs = ["ranking.h"],
    deps = [
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "ranking_test",
    size = "small",
    srcs = ["ranking_test.cc"],
    deps = [
        ":ranking",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "cast",
    srcs = ["cast.cc"],
    hdrs = ["cast.h"],
    visibility = ["//:applications"],
    deps = [
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "binding",
    srcs = [
        "batch_layout.cc",
        "binding.cc",
        "feed.cc",
    ],
    hdrs = [
        "batch_layout.h",
        "binding.h",
        "feed.h",
    ],
    deps = [
        ":cast",
        "//graph_engine/ir",
        "//mindrecord:schema",
        "//runtime/base:status",
        "//runtime/image:decode",
        "//runtime/image:preprocess",
        "//third_party:absl",
    ],
)

cc_test(
    name = "binding_test",
    size = "small",
    srcs = ["binding_test.cc"],
    deps = [
        ":binding",
        "//runtime/image/testing:encode",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "score",
    srcs = [
        "batch_runner.cc",
        "batch_runner.h",
        "label.cc",
        "row_json.cc",
        "row_json.h",
        "score.cc",
    ],
    hdrs = [
        "label.h",
        "score.h",
    ],
    visibility = ["//:applications"],
    deps = [
        ":binding",
        ":dataset",
        ":in_order",
        ":ranking",
        "//graph_engine:model",
        "//graph_engine/ir",
        "//mindrecord:schema",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/image:preprocess",
        "//runtime/tensor",
        "//runtime/tensor:json",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_test(
    name = "score_test",
    size = "small",
    srcs = ["score_test.cc"],
    tags = ["threaded"],
    deps = [
        ":dataset",
        ":score",
        "//graph_engine/testing:onnx_file",
        "//mindrecord/testing:fixture",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
