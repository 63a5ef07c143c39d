package(default_visibility = ["//tools/cli:__pkg__"])

cc_library(
    name = "debug",
    srcs = [
        "batches.cc",
        "check.cc",
        "commands.cc",
        "diff.cc",
        "serve.cc",
        "serving.cc",
        "serving.h",
    ],
    hdrs = [
        "batches.h",
        "commands.h",
    ],
    deps = [
        "//debugger:server",
        "//debugger/analysis:check",
        "//debugger/analysis:diff",
        "//graph_engine:model",
        "//graph_engine/scoring:batch_reader",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
        "//tools/cli:command",
        "//tools/cli:model_flags",
        "//tools/cli:model_inputs",
        "//tools/cli:output",
        "//tools/cli:shared_flags",
        "//tools/cli/run:data_flags",
        "//tools/cli/serve:server_flags",
    ],
)
