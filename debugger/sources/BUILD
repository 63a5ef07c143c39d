load("//third_party:proto.bzl", "sluice_proto_library")

package(default_visibility = ["//:applications"])

sluice_proto_library(
    name = "listener_messages",
    srcs = ["listener.proto"],
    imports = {"//graph_engine/trace:ms_graph.proto": "//graph_engine/trace:ms_messages"},
)

cc_library(
    name = "engine_source",
    srcs = ["engine_source.cc"],
    hdrs = [
        "engine_source.h",
        "finite_watch.h",
    ],
    deps = [
        "//debugger/core:link",
        "//graph_engine:model",
        "//graph_engine/executor:observer",
        "//graph_engine/trace",
        "//graph_engine/trace:ms_graph",
        "//graph_engine/trace:statistics",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dump_source",
    srcs = [
        "dump_layout.cc",
        "dump_root.cc",
        "dump_source.cc",
        "statistics_table.cc",
    ],
    hdrs = [
        "dump_layout.h",
        "dump_root.h",
        "dump_source.h",
        "statistics_table.h",
    ],
    deps = [
        "//debugger/core:link",
        "//debugger/core:session",
        "//debugger/core:tensors",
        "//graph_engine/trace:dump_name",
        "//graph_engine/trace:ms_messages",
        "//runtime/base:file",
        "//runtime/base:json",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "messages",
    srcs = ["messages.cc"],
    hdrs = ["messages.h"],
    deps = [
        ":listener_messages",
        "//debugger/core:link",
        "//graph_engine/trace:ms_graph",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "listener",
    srcs = ["listener.cc"],
    hdrs = ["listener.h"],
    deps = [
        ":messages",
        "//debugger/core:session",
        "//debugger/core:tensors",
        "//runtime/base:status",
        "//runtime/batching:clock",
        "//runtime/batching:priority_pool",
        "//runtime/net:rpc",
        "//third_party:absl",
    ],
)

cc_library(
    name = "remote_debugger",
    srcs = ["remote_debugger.cc"],
    hdrs = ["remote_debugger.h"],
    deps = [
        ":engine_source",
        ":messages",
        "//graph_engine:model",
        "//graph_engine/trace",
        "//runtime/base:status",
        "//runtime/net:rpc",
        "//third_party:absl",
    ],
)

cc_library(
    name = "local_run",
    srcs = [
        "local_run.cc",
        "step_times.cc",
        "step_times.h",
    ],
    hdrs = ["local_run.h"],
    deps = [
        ":dump_source",
        ":engine_source",
        "//debugger/core:session",
        "//debugger/core:tensors",
        "//graph_engine:model",
        "//graph_engine/executor:observer",
        "//graph_engine/trace",
        "//graph_engine/trace:ms_graph",
        "//runtime/base:status",
        "//runtime/base:stopwatch",
        "//third_party:absl",
    ],
)
