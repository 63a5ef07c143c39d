package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "record",
    srcs = [
        "cat.cc",
        "commands.cc",
        "info.cc",
    ],
    deps = [
        "//mindrecord:header",
        "//mindrecord:reader",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/tensor:json",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
        "//tools/cli:command",
        "//tools/cli:output",
    ],
)
