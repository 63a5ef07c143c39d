cc_binary(
    name = "sluice_worker",
    srcs = ["sluice_worker.cc"],
    deps = [
        "//graph_engine:model",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/tensor:npy",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "new_length",
    srcs = ["new_length.cc"],
    deps = ["//runtime/base:stopwatch",
        "//graph_engine:model",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "span_cost",
    srcs = ["span_cost.cc"],
    deps = ["//runtime/base:stopwatch",
        "//graph_engine:model",
        "//profiling:trace_file",
        "//runtime/base:status",
        "//runtime/spans",
        "//runtime/threads",
        "//third_party:absl",
    ],
)
