cc_library(
    name = "debug_server",
    testonly = True,
    srcs = ["debug_server.cc"],
    hdrs = ["debug_server.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//runtime/base:file",
        "//runtime/net:http_client",
        "//runtime/testing:test",
        "//tests/e2e:program",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_test(
    name = "debug_test",
    size = "medium",
    srcs = ["debug_test.cc"],
    deps = [
        ":debug_server",
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/tensor:npy",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
