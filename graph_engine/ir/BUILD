package(default_visibility = ["//:engine_users"])

cc_library(
    name = "ir",
    srcs = [
        "dim.cc",
        "graph.cc",
        "onnx_dtype.cc",
        "tensor_type.cc",
    ],
    hdrs = [
        "attributes.h",
        "dim.h",
        "graph.h",
        "onnx_dtype.h",
        "tensor_type.h",
    ],
    deps = [
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "printer",
    srcs = ["printer.cc"],
    hdrs = ["printer.h"],
    deps = [
        ":ir",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "parser",
    srcs = ["parser.cc"],
    hdrs = ["parser.h"],
    deps = [
        ":ir",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "ir_test",
    size = "small",
    srcs = ["ir_test.cc"],
    deps = [
        ":ir",
        ":parser",
        ":printer",
        "//runtime/testing:test",
    ],
)
