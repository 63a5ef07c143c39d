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
