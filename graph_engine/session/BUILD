cc_library(
    name = "session",
    srcs = [
        "added_graph.h",
        "built_graph.cc",
        "built_graph.h",
        "engine.cc",
        "graph_builder.cc",
        "graph_def.cc",
        "graph_source.h",
        "onnx_writer.cc",
        "onnx_writer.h",
        "option_levels.cc",
        "option_levels.h",
        "resources.h",
        "session.cc",
        "session_state.cc",
        "session_state.h",
        "variables.cc",
        "variables.h",
    ],
    hdrs = [
        "graph_builder.h",
        "graph_def.h",
        "session.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//graph_engine:model",
        "//graph_engine:model_options",
        "//graph_engine:runner_pool",
        "//graph_engine/ir",
        "//graph_engine/onnx",
        "//graph_engine/ops:operator",
        "//runtime/base:arithmetic",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/device",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:onnx",
    ],
)

cc_test(
    name = "session_test",
    size = "small",
    srcs = [
        "compatibility_test.cc",
        "graphs_test.cc",
        "runs_test.cc",
        "testing.h",
        "variables_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":session",
        "//graph_engine:model",
        "//graph_engine/ops:operator",
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/testing:test",
    ],
)

cc_binary(
    name = "call_benchmark",
    srcs = ["call_benchmark.cc"],
    deps = [
        ":session",
        "//third_party:benchmark",
    ],
)

# For the debugger, which saves nodes as ONNX.
cc_library(
    name = "onnx_writer",
    hdrs = ["onnx_writer.h"],
    visibility = ["//debugger/analysis:__pkg__"],
    deps = [
        ":session",
        "//runtime/tensor",
        "//third_party:absl",
        "//third_party:onnx",
    ],
)
