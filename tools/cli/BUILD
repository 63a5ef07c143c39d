package(default_visibility = ["//tools/cli:__subpackages__"])

cc_binary(
    name = "sluice",
    srcs = ["main.cc"],
    visibility = ["//:applications"],
    deps = [
        ":bench",  # Each defines commands that commands.h declares.
        ":command",
        ":compile",  # Likewise.
        ":dispatch",
        ":inspect",  # Likewise.
        ":output",
        "//tools/cli/capture",  # Likewise.
        "//tools/cli/create",  # Likewise.
        "//tools/cli/debug",  # Likewise.
        "//tools/cli/profile",  # Likewise.
        "//tools/cli/record",  # Likewise.
        "//tools/cli/run",  # Likewise.
        "//tools/cli/serve",  # Likewise.
    ],
)

cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = [
        "command.h",
        "commands.h",
    ],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "output",
    srcs = ["output.cc"],
    hdrs = ["output.h"],
    deps = [
        ":command",
        "//runtime/base:file",
        "//runtime/base:table",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
    ],
)

cc_library(
    name = "dispatch",
    srcs = [
        "dispatch.cc",
        "help.cc",
        "help.h",
    ],
    hdrs = ["dispatch.h"],
    deps = [
        ":command",
        ":output",
        "//runtime/base:status",
        "//runtime/base:version",
        "//runtime/kernels:instruction_set",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)

cc_library(
    name = "model_flags",
    srcs = ["model_flags.cc"],
    hdrs = ["model_flags.h"],
    deps = [
        ":command",
        "//graph_engine:model_options",
        "//runtime/base:status",
        "//runtime/threads",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)

cc_library(
    name = "model_inputs",
    srcs = [
        "input_files.cc",
        "made_up_inputs.cc",
    ],
    hdrs = [
        "input_files.h",
        "made_up_inputs.h",
    ],
    deps = [
        ":command",
        ":output",
        "//graph_engine:model",
        "//graph_engine/ir",
        "//graph_engine/onnx",
        "//graph_engine/scoring:cast",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/tensor:npy",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)

cc_library(
    name = "port_json",
    srcs = ["port_json.cc"],
    hdrs = ["port_json.h"],
    deps = [
        "//graph_engine/ir",
        "//third_party:json",
    ],
)

cc_library(
    name = "timing_flags",
    srcs = ["timing_flags.cc"],
    hdrs = ["timing_flags.h"],
    deps = [
        ":command",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)

cc_library(
    name = "bench",
    srcs = ["bench.cc"],
    deps = [
        ":command",
        ":model_flags",
        ":model_inputs",
        ":output",
        ":port_json",
        ":timing_flags",
        "//graph_engine:model",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/base:stopwatch",
        "//runtime/threads",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
    ],
)

cc_library(
    name = "progress_bar",
    srcs = ["progress_bar.cc"],
    hdrs = ["progress_bar.h"],
    deps = ["//third_party:absl"],
)

cc_test(
    name = "progress_bar_test",
    size = "small",
    srcs = ["progress_bar_test.cc"],
    deps = [
        ":progress_bar",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "inspect",
    srcs = [
        "inspect.cc",
        "plan_report.cc",
    ],
    hdrs = ["plan_report.h"],
    deps = [
        ":command",
        ":model_flags",
        ":output",
        ":port_json",
        "//graph_engine:compiler",
        "//graph_engine:summary",
        "//graph_engine/compiled",
        "//graph_engine/ir:printer",
        "//graph_engine/plan",
        "//graph_engine/plan:binding",
        "//runtime/base:status",
        "//runtime/kernels:instruction_set",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:json",
    ],
)

cc_library(
    name = "compile",
    srcs = ["compile.cc"],
    deps = [
        ":command",
        ":model_flags",
        ":output",
        "//graph_engine:model",
        "//graph_engine/plan",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/kernels:instruction_set",
        "//third_party:json",
    ],
)

cc_library(
    name = "shared_flags",
    srcs = ["shared_flags.cc"],
    hdrs = ["shared_flags.h"],
    deps = [
        ":command",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)
