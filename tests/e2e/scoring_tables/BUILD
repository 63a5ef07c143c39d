cc_test(
    name = "scoring_tables_test",
    size = "medium",
    srcs = ["scoring_tables_test.cc"],
    tags = ["threaded"],
    deps = [
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/tensor",
        "//runtime/tensor:npy",
        "//runtime/testing:test",
        "//tests/e2e:program",
        "//third_party:absl",
    ],
)

cc_test(
    name = "parts_test",
    size = "medium",
    srcs = ["parts_test.cc"],
    deps = [
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//tests/e2e:program",
    ],
)
