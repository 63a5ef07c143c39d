package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "profile",
    srcs = ["commands.cc"],
    deps = ["//tools/cli:command"],
)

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
