package(default_visibility = ["//:applications"])

cc_library(
    name = "rest",
    srcs = [
        "graph_routes.cc",
        "request.cc",
        "router.cc",
        "run_routes.cc",
        "sessions.cc",
        "tensor_routes.cc",
        "watch_routes.cc",
    ],
    hdrs = [
        "request.h",
        "router.h",
        "routes.h",
        "sessions.h",
    ],
    deps = [
        "//debugger/core:session",
        "//debugger/core:tensors",
        "//debugger/sources:dump_source",
        "//debugger/sources:local_run",
        "//graph_engine/trace:ms_graph",
        "//runtime/base:json",
        "//runtime/base:status",
        "//runtime/net:access",
        "//runtime/net:http",
        "//runtime/tensor:json",
        "//runtime/tensor:npy",
        "//third_party:absl",
        "//third_party:json",
    ],
)
