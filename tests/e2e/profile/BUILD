cc_test(
    name = "profile_test",
    size = "small",
    srcs = ["profile_test.cc"],
    deps = [
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//tests/e2e:program",
        "//third_party:json",
    ],
)
