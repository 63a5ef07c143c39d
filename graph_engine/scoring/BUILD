cc_library(
    name = "dataset",
    hdrs = ["dataset.h"],
    visibility = ["//:applications"],
    deps = [
        "//mindrecord:schema",
        "//runtime/base:arithmetic",
        "//third_party:absl",
    ],
)

cc_library(
    name = "open_dataset",
    srcs = ["open_dataset.cc"],
    hdrs = ["open_dataset.h"],
    visibility = ["//:applications"],
    deps = [
        ":dataset",
        "//mindrecord:reader",
        "//mindrecord/tables:image_folder",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "table_dataset",
    srcs = ["table_dataset.cc"],
    hdrs = ["table_dataset.h"],
    visibility = ["//:applications"],
    deps = [
        ":dataset",
        "//mindrecord/tables:table_reader",
        "//runtime/base:status",
    ],
)

cc_test(
    name = "dataset_test",
    size = "small",
    srcs = ["dataset_test.cc"],
    tags = ["threaded"],
    deps = [
        ":open_dataset",
        ":table_dataset",
        "//mindrecord/tables:table_reader",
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
    visibility = ["//graph_engine/serving:__pkg__"],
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
        "column_list.cc",
        "feed.cc",
    ],
    hdrs = [
        "batch_layout.h",
        "binding.h",
        "column_list.h",
        "feed.h",
    ],
    deps = [
        ":cast",
        ":dataset",
        "//graph_engine/ir",
        "//mindrecord:schema",
        "//runtime/base:status",
        "//runtime/image:decode",
        "//runtime/image:preprocess",
        "//runtime/tensor",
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
        "row_cells.cc",
        "row_cells.h",
        "row_json.cc",
        "row_json.h",
        "row_scorer.cc",
        "row_scorer.h",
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
        "//runtime/base:text",
        "//runtime/image:preprocess",
        "//runtime/spans",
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
        ":open_dataset",
        ":score",
        "//graph_engine/testing:onnx_file",
        "//mindrecord/testing:fixture",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)

cc_library(
    name = "batch_reader",
    srcs = ["batch_reader.cc"],
    hdrs = ["batch_reader.h"],
    visibility = ["//:applications"],
    deps = [
        ":binding",
        ":dataset",
        ":score",
        "//graph_engine/ir",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)
