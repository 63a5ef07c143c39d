package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "run",
    srcs = [
        "run.cc",
        "run_inputs.cc",
        "run_inputs.h",
    ],
    deps = [
        ":run_data",
        "//graph_engine:model",
        "//graph_engine/ir",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/tensor:json",
        "//runtime/tensor:npy",
        "//runtime/threads",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
        "//tools/cli:command",
        "//tools/cli:model_flags",
        "//tools/cli:model_inputs",
        "//tools/cli:output",
        "//tools/cli:port_json",
    ],
)

cc_library(
    name = "run_data",
    srcs = ["run_data.cc"],
    hdrs = ["run_data.h"],
    deps = [
        "//graph_engine:model",
        "//graph_engine/scoring:dataset",
        "//graph_engine/scoring:score",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/image:preprocess_config",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
        "//tools/cli:command",
        "//tools/cli:model_flags",
        "//tools/cli:output",
        "//tools/cli:progress_bar",
    ],
)
