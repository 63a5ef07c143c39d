package(default_visibility = ["//:engine_users"])

cc_library(
    name = "model_options",
    srcs = [
        "model_options.cc",
        "option_files.cc",
        "option_syntax.cc",
    ],
    hdrs = [
        "model_options.h",
        "option_files.h",
        "option_syntax.h",
    ],
    deps = [
        "//graph_engine/passes:pipeline",
        "//runtime/base:arithmetic",
        "//runtime/base:file",
        "//runtime/base:json",
        "//runtime/base:status",
        "//runtime/base:text",
        "//runtime/tensor",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "interface",
    srcs = [
        "cache_layout.cc",
        "cache_layout.h",
        "input_shapes.cc",
        "interface.cc",
        "precision.cc",
    ],
    hdrs = [
        "input_shapes.h",
        "interface.h",
        "precision.h",
    ],
    visibility = ["//graph_engine/trace:__pkg__"],
    deps = [
        ":model_options",
        "//graph_engine/ir",
        "//graph_engine/ops:operator",
        "//graph_engine/passes",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "compiler",
    srcs = ["compiler.cc"],
    hdrs = ["compiler.h"],
    implementation_deps = ["//runtime/spans"],
    deps = [
        ":interface",
        ":model_options",
        "//graph_engine/ir",
        "//graph_engine/ops:inference",
        "//graph_engine/passes:pipeline",
        "//graph_engine/plan",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_library(
    name = "model",
    srcs = [
        "model.cc",
        "runner.cc",
    ],
    hdrs = [
        "model.h",
        "runner.h",
    ],
    implementation_deps = [
        "//graph_engine/executor",
        "//graph_engine/executor:step_labels",
        "//graph_engine/timeline",
        "//graph_engine/trace",
        "//graph_engine/trace:dump_writer",
        "//profiling:trace_file",
        "//runtime/spans",
    ],
    deps = [
        ":compiler",
        ":interface",
        ":model_options",
        "//graph_engine/compiled",
        "//graph_engine/ir",
        "//graph_engine/plan",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_library(
    name = "runner_pool",
    srcs = ["runner_pool.cc"],
    hdrs = ["runner_pool.h"],
    deps = [
        ":model",
        "//runtime/threads",
    ],
)

cc_library(
    name = "summary",
    srcs = ["summary.cc"],
    hdrs = ["summary.h"],
    deps = [
        ":interface",
        ":model_options",
        "//graph_engine/ir",
        "//graph_engine/ops:inference",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_test(
    name = "model_test",
    size = "small",
    srcs = ["model_test.cc"],
    tags = ["threaded"],
    deps = [
        ":model",
        "//graph_engine/executor:observer",
        "//graph_engine/testing:graphs",
        "//runtime/testing:test",
    ],
)

cc_test(
    name = "model_options_test",
    size = "small",
    srcs = ["model_options_test.cc"],
    deps = [
        ":interface",
        ":model",
        ":model_options",
        "//graph_engine/plan",
        "//graph_engine/testing:graphs",
        "//runtime/base:file",
        "//runtime/testing:test",
    ],
)

cc_test(
    name = "allocation_test",
    size = "small",
    srcs = ["allocation_test.cc"],
    deps = [
        ":model",
        "//graph_engine/session",
        "//graph_engine/testing:graphs",
        "//runtime/base:arithmetic",
        "//runtime/testing:test",
    ],
)

cc_test(
    name = "interface_test",
    size = "small",
    srcs = [
        "cache_layout_test.cc",
        "precision_test.cc",
    ],
    deps = [
        ":model",
        "//graph_engine/plan",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/testing:random",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
