package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "record",
    srcs = [
        "cat.cc",
        "commands.cc",
        "counted.h",
        "filter.cc",
        "filter.h",
        "info.cc",
        "repair.cc",
        "verify.cc",
    ],
    deps = [
        "//mindrecord:header",
        "//mindrecord:reader",
        "//mindrecord:schema",
        "//mindrecord:verify",
        "//mindrecord/writer:repair",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/base:text",
        "//runtime/tensor:json",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
        "//tools/cli:command",
        "//tools/cli:output",
    ],
)
