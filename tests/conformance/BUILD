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
        "//mindrecord:verify",
        "//mindrecord/testing:read_json",
        "//runtime/testing:test",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:sqlite",
    ],
)

cc_test(
    name = "onnx_test",
    size = "medium",
    srcs = [
        "onnx_case.cc",
        "onnx_case.h",
        "onnx_test.cc",
    ],
    data = [
        "onnx_known_failures.txt",
        "//third_party:onnx_test_data",
    ],
    deps = [
        "//graph_engine:model",
        "//graph_engine/onnx",
        "//graph_engine/testing:graphs",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/testing:test",
        "//third_party:absl",
        "//third_party:json",
        "//third_party:onnx",
    ],
)
