cc_library(
    name = "custom_operator",
    srcs = ["custom_operator.cc"],
    hdrs = ["custom_operator.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//graph_engine/ops:operator",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "custom_operator_test",
    size = "small",
    srcs = ["custom_operator_test.cc"],
    tags = ["threaded"],
    deps = [
        ":custom_operator",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:onnx_file",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
    ],
)
