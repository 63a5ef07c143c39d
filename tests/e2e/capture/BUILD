cc_test(
    name = "capture_test",
    size = "small",
    srcs = [
        "decode_test.cc",
        "listen_test.cc",
    ],
    deps = [
        "//graph_engine/testing:onnx_file",
        "//profiling/external:connections",
        "//profiling/external:service",
        "//profiling/external:testing",
        "//runtime/base:file",
        "//tests/e2e:program",
        "//third_party:absl",
        "//third_party:json",
    ],
)
