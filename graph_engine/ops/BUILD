package(default_visibility = ["//:engine_users"])

cc_library(
    name = "operator",
    srcs = [
        "registry.cc",
        "shapes.cc",
        "signature.cc",
    ],
    hdrs = [
        "attribute_reader.h",
        "operator.h",
        "real.h",
        "registry.h",
        "scalar.h",
        "scratch.h",
        "shapes.h",
        "signature.h",
    ],
    deps = [
        "//graph_engine/ir",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

# They register themselves.
cc_library(
    name = "operators",
    deps = [
        "//graph_engine/ops/array",
        "//graph_engine/ops/attention",
        "//graph_engine/ops/control",
        "//graph_engine/ops/image",
        "//graph_engine/ops/math",
        "//graph_engine/ops/microsoft",
        "//graph_engine/ops/ml",
        "//graph_engine/ops/nn",
        "//graph_engine/ops/quantized",
        "//graph_engine/ops/recurrent",
        "//graph_engine/ops/signal",
        "//graph_engine/ops/text",
        "//graph_engine/ops/vision",
    ],
)

cc_library(
    name = "inference",
    srcs = [
        "inference.cc",
        "subgraph_types.cc",
    ],
    hdrs = [
        "inference.h",
        "subgraph_types.h",
    ],
    deps = [
        ":operator",
        ":operators",
        "//graph_engine/ir",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_test(
    name = "operators_test",
    size = "small",
    srcs = ["operators_test.cc"],
    deps = [
        ":inference",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
