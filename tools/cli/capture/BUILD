package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "capture",
    srcs = [
        "commands.cc",
        "commands.h",
        "decode.cc",
        "listen.cc",
    ],
    deps = [
        "//profiling:report",
        "//profiling:trace",
        "//profiling/external:capture",
        "//profiling/external:connections",
        "//profiling/external:packets",
        "//profiling/external:peer",
        "//runtime/base:file",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/cli:command",
        "//tools/cli:output",
        "//tools/cli/profile:own_file",
        "//tools/cli/profile:trace_flag",
    ],
)
