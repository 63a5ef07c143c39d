package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "table_flags",
    srcs = ["table_flags.cc"],
    hdrs = ["table_flags.h"],
    deps = [
        "//mindrecord:header",
        "//mindrecord/tables:table_options",
        "//mindrecord/tables:table_reader",
        "//runtime/base:file",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/cli:command",
        "//tools/cli:output",
        "//tools/cli:progress_bar",
        "//tools/cli/record",
    ],
)

cc_library(
    name = "deferred_signals",
    srcs = ["deferred_signals.cc"],
    hdrs = ["deferred_signals.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "create",
    srcs = [
        "append.cc",
        "append.h",
        "commands.cc",
        "create.cc",
    ],
    deps = [
        ":deferred_signals",
        ":table_flags",
        "//mindrecord:reader",
        "//mindrecord:schema",
        "//mindrecord/tables:image_folder",
        "//mindrecord/tables:record_sizes",
        "//mindrecord/writer",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
        "//tools/cli:command",
        "//tools/cli:output",
        "//tools/cli:progress_bar",
    ],
)
