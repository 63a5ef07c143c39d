package(
    default_testonly = True,
    default_visibility = ["//:engine_users"],
)

cc_library(
    name = "onnx_file",
    srcs = ["onnx_file.cc"],
    hdrs = ["onnx_file.h"],
    deps = [
        "//runtime/base:file",
        "//runtime/testing:test",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:onnx",
    ],
)

cc_library(
    name = "graphs",
    srcs = ["graphs.cc"],
    hdrs = [
        "graphs.h",
        "networks.h",
    ],
    deps = [
        "//graph_engine:model",
        "//graph_engine/ir",
        "//graph_engine/ir:parser",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/testing:random",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

cc_library(
    name = "operators",
    testonly = True,
    srcs = ["operators.cc"],
    hdrs = ["operators.h"],
    deps = [
        ":graphs",
        "//graph_engine/ir:printer",
        "//graph_engine/ops:inference",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "onnx_from_text",
    srcs = ["onnx_from_text.cc"],
    deps = ["//third_party:onnx"],
)
