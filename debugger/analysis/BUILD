package(default_visibility = ["//:applications"])

cc_library(
    name = "check",
    srcs = [
        "check.cc",
        "intent.cc",
    ],
    hdrs = [
        "check.h",
        "intent.h",
    ],
    deps = [
        "//debugger/core:tensors",
        "//debugger/sources:engine_source",
        "//graph_engine:model",
        "//graph_engine/ir",
        "//graph_engine/scoring:batch_reader",
        "//graph_engine/trace",
        "//graph_engine/trace:statistics",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "diff",
    srcs = [
        "diff_dumps.cc",
        "diff_models.cc",
        "mixlist.cc",
        "save_case.cc",
        "show_diff.cc",
    ],
    hdrs = [
        "diff_dumps.h",
        "diff_models.h",
        "divergence.h",
        "mixlist.h",
        "save_case.h",
        "show_diff.h",
    ],
    deps = [
        ":check",
        "//debugger/sources:dump_source",
        "//debugger/sources:local_run",
        "//graph_engine:model",
        "//graph_engine/plan",
        "//graph_engine/session:onnx_writer",
        "//graph_engine/trace",
        "//graph_engine/trace:ms_graph",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/tensor:difference",
        "//third_party:absl",
        "//third_party:json",
    ],
)
