package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "profile_flag",
    srcs = ["profile_flag.cc"],
    hdrs = ["profile_flag.h"],
    deps = [
        "//profiling:trace_file",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/cli:command",
        "//tools/cli:output",
    ],
)

cc_library(
    name = "trace_flag",
    srcs = ["trace_flag.cc"],
    hdrs = ["trace_flag.h"],
    deps = [
        "//third_party:gflags",
        "//tools/cli:command",
    ],
)

cc_library(
    name = "profile",
    srcs = ["profile.cc"],
    deps = [
        ":own_file",
        ":trace_flag",
        "//graph_engine/profile",
        "//profiling:analysis",
        "//profiling:machine",
        "//profiling:page",
        "//profiling:report",
        "//runtime/base:file",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/cli:command",
        "//tools/cli:model_flags",
        "//tools/cli:model_inputs",
        "//tools/cli:output",
        "//tools/cli:timing_flags",
    ],
)

cc_library(
    name = "own_file",
    srcs = ["own_file.cc"],
    hdrs = ["own_file.h"],
    deps = [
        "//third_party:absl",
        "//tools/cli:command",
    ],
)
