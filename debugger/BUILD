package(default_visibility = ["//:applications"])

cc_library(
    name = "server",
    srcs = ["server.cc"],
    hdrs = ["server.h"],
    deps = [
        "//debugger/rest",
        "//debugger/sources:listener",
        "//debugger/sources:local_run",
        "//runtime/base:status",
        "//runtime/batching:clock",
        "//runtime/batching:priority_pool",
        "//runtime/net:access",
        "//runtime/net:http_server",
        "//third_party:absl",
    ],
)

cc_library(
    name = "debugger",
    srcs = ["debugger.cc"],
    hdrs = ["debugger.h"],
    implementation_deps = [
        "//debugger/analysis:check",
        "//debugger/analysis:diff",
        "//runtime/base:status",
        "//runtime/threads",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "debugger_test",
    size = "small",
    srcs = ["debugger_test.cc"],
    deps = [
        ":debugger",
        "//graph_engine/testing:onnx_file",
        "//runtime/testing:test",
    ],
)
