cc_binary(
    name = "new_length",
    srcs = ["new_length.cc"],
    deps = [
        "//graph_engine:model",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/base:stopwatch",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "span_cost",
    srcs = ["span_cost.cc"],
    deps = [
        "//graph_engine:model",
        "//profiling:trace_file",
        "//runtime/base:status",
        "//runtime/base:stopwatch",
        "//runtime/spans",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "http_load",
    srcs = ["http_load.cc"],
    deps = [
        "//runtime/base:file",
        "//runtime/batching",
        "//third_party:absl",
        "//third_party:gflags",
        "//third_party:glog",
    ],
)
