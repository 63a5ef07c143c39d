load("//third_party:proto.bzl", "sluice_proto_library")

package(default_visibility = ["//:engine_users"])

sluice_proto_library(
    name = "ms_messages",
    srcs = ["ms_graph.proto"],
)

exports_files(["ms_graph.proto"])

cc_library(
    name = "statistics",
    srcs = ["statistics.cc"],
    hdrs = ["statistics.h"],
    deps = [
        "//runtime/kernels:tally",
        "//runtime/tensor",
    ],
)

cc_library(
    name = "trace",
    srcs = [
        "source_graph.cc",
        "trace.cc",
    ],
    hdrs = [
        "source_graph.h",
        "trace.h",
    ],
    implementation_deps = [
        "//graph_engine:compiler",
        "//graph_engine:interface",
        "//graph_engine/compiled",
        "//graph_engine/executor",
        "//graph_engine/ops:inference",
        "//runtime/base:status",
    ],
    deps = [
        "//graph_engine:model_options",
        "//graph_engine/ir",
        "//graph_engine/plan",
        "//third_party:absl",
    ],
)

cc_library(
    name = "ms_graph",
    srcs = ["ms_graph.cc"],
    hdrs = ["ms_graph.h"],
    deps = [
        ":ms_messages",
        ":trace",
        "//runtime/base:status",
        "//runtime/base:text",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dump_name",
    srcs = ["dump_name.cc"],
    hdrs = ["dump_name.h"],
    deps = [
        "//runtime/base:crc32c",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dump_writer",
    srcs = ["dump_writer.cc"],
    hdrs = ["dump_writer.h"],
    implementation_deps = [
        ":dump_name",
        ":ms_graph",
        ":statistics",
        ":trace",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/tensor:npy",
    ],
    deps = [
        "//graph_engine:model_options",
        "//graph_engine/ir",
        "//runtime/threads",
        "//third_party:absl",
    ],
)
