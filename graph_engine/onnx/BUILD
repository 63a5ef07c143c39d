package(default_visibility = ["//:engine_users"])

cc_library(
    name = "onnx",
    srcs = [
        "external_data.cc",
        "functions.cc",
        "functions.h",
        "import.cc",
        "import_graph.cc",
        "import_graph.h",
        "scopes.cc",
        "tensor_proto.cc",
        "type_proto.cc",
        "upgrade.cc",
    ],
    hdrs = [
        "external_data.h",
        "import.h",
        "proto_file.h",
        "scopes.h",
        "tensor_proto.h",
        "type_proto.h",
        "upgrade.h",
    ],
    deps = [
        "//graph_engine/ir",
        "//graph_engine/ops:inference",
        "//graph_engine/ops:operator",
        "//runtime/base:arithmetic",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
        "//third_party:onnx",
        "//third_party:protobuf",
    ],
)

cc_test(
    name = "import_test",
    size = "small",
    srcs = ["import_test.cc"],
    deps = [
        ":onnx",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/testing:test",
    ],
)
