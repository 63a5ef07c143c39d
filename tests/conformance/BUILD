cc_test(
    name = "mindrecord_samples_test",
    size = "small",
    srcs = ["mindrecord_samples_test.cc"],
    tags = [
        "manual",
        "shared_data",
    ],
    deps = [
        "//mindrecord:header",
        "//mindrecord:reader",
        "//mindrecord/testing:read_json",
        "//runtime/testing:test",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:sqlite",
    ],
)

cc_test(
    name = "onnx_node_test",
    size = "small",
    srcs = ["onnx_node_test.cc"],
    data = ["//third_party:onnx_test_data"],
    deps = [
        "//graph_engine:model",
        "//graph_engine/onnx",
        "//graph_engine/ops:operator",
        "//graph_engine/testing:graphs",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//third_party:onnx",
    ],
)
