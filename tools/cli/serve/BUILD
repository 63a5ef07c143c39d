cc_library(
    name = "server_flags",
    srcs = ["server_flags.cc"],
    hdrs = ["server_flags.h"],
    visibility = ["//tools/cli:__subpackages__"],
    deps = [
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/net:access",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/cli:command",
    ],
)

cc_library(
    name = "serve",
    srcs = [
        "replay.cc",
        "serve.cc",
    ],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        ":server_flags",
        "//graph_engine/serving:replay",
        "//graph_engine/serving:server",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
        "//tools/cli:command",
        "//tools/cli:model_flags",
        "//tools/cli:output",
        "//tools/cli:shared_flags",
        "//tools/cli/profile:profile_flag",
    ],
)
