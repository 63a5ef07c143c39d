load("//third_party:proto.bzl", "sluice_proto_library")

package(default_visibility = ["//:applications"])

sluice_proto_library(
    name = "messages",
    srcs = [
        "inference.proto",
        "model_config.proto",
    ],
)

cc_library(
    name = "predictor",
    srcs = [
        "onnx_predictor.cc",
        "row_independence.cc",
        "row_rules.cc",
        "row_rules.h",
    ],
    hdrs = [
        "onnx_predictor.h",
        "row_independence.h",
        "untrusted_model.h",
    ],
    deps = [
        "//graph_engine:model",
        "//graph_engine/compiled",
        "//graph_engine/ops:operator",
        "//graph_engine/plan",
        "//runtime/base:status",
        "//runtime/batching:predictor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_library(
    name = "model_cache",
    srcs = ["model_cache.cc"],
    hdrs = ["model_cache.h"],
    implementation_deps = [
        ":predictor",
        "//graph_engine/compiled",
        "//graph_engine/compiled:codecs",
        "//runtime/base:status",
        "//runtime/net:http_client",
        "//runtime/threads",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//runtime/batching:predictor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "codecs",
    srcs = [
        "grpc_codec.cc",
        "http_decoder.cc",
        "http_encoder.cc",
        "infer.cc",
        "message_json.cc",
        "wire_tensor.cc",
    ],
    hdrs = [
        "grpc_codec.h",
        "http_codec.h",
        "infer.h",
        "message_json.h",
        "wire_tensor.h",
    ],
    implementation_deps = [
        "//runtime/base:json",
        "//runtime/base:status",
        "//runtime/base:text",
        "//runtime/tensor:json",
        "//third_party:json",
        "//third_party:simdjson",
    ],
    deps = [
        ":messages",
        "//runtime/batching:clock",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "capture",
    srcs = [
        "capture.cc",
        "capture_folder.cc",
        "capture_folder.h",
        "capture_format.cc",
    ],
    hdrs = [
        "capture.h",
        "capture_format.h",
    ],
    deps = [
        ":codecs",
        "//graph_engine:model",
        "//graph_engine/compiled:identity",
        "//mindrecord:header",
        "//mindrecord:schema",
        "//mindrecord/writer",
        "//runtime/base:arithmetic",
        "//runtime/base:json",
        "//runtime/base:status",
        "//runtime/base:version",
        "//runtime/kernels:instruction_set",
        "//runtime/tensor",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "replay",
    srcs = ["replay.cc"],
    hdrs = ["replay.h"],
    deps = [
        ":capture",
        "//graph_engine:model",
        "//graph_engine:model_options",
        "//mindrecord:reader",
        "//runtime/base:status",
        "//runtime/tensor:difference",
        "//third_party:absl",
    ],
)

cc_library(
    name = "repository",
    srcs = [
        "config.cc",
        "contract.cc",
        "model_folder.cc",
        "model_statistics.cc",
        "repository.cc",
        "served_model.cc",
        "translate.cc",
    ],
    hdrs = [
        "config.h",
        "contract.h",
        "model_folder.h",
        "model_statistics.h",
        "repository.h",
        "served_model.h",
        "translate.h",
    ],
    deps = [
        ":capture",
        ":codecs",
        ":messages",
        ":predictor",
        "//graph_engine:model",
        "//graph_engine:model_options",
        "//graph_engine/scoring:ranking",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//runtime/batching",
        "//runtime/batching:executor",
        "//runtime/batching:predictor",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "server",
    srcs = [
        "grpc_frontend.cc",
        "grpc_frontend.h",
        "http_frontend.cc",
        "http_frontend.h",
        "metrics.cc",
        "metrics.h",
        "server.cc",
        "service.cc",
        "service.h",
    ],
    hdrs = ["server.h"],
    implementation_deps = [
        ":codecs",
        ":messages",
        ":repository",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/base:version",
        "//runtime/batching:priority_pool",
        "//runtime/net:http",
        "//runtime/net:http_server",
        "//runtime/net:rpc",
        "//runtime/spans",
        "//runtime/tensor:json",
        "//third_party:prometheus",
    ],
    deps = [
        ":capture",
        "//graph_engine:model_options",
        "//runtime/batching:clock",
        "//runtime/net:access",
        "//third_party:absl",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    deps = [
        ":server",
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/net:http_client",
        "//runtime/testing:test",
        "//third_party:json",
    ],
)

# Not under TSan, which reports false races throughout the prebuilt gRPC.
cc_test(
    name = "protocol_test",
    size = "small",
    srcs = ["protocol_test.cc"],
    deps = [
        ":codecs",
        ":testing",
        "//runtime/batching:testing",
        "//runtime/net:http",
        "//runtime/net:rpc",
        "//runtime/net:testing",
    ],
)

cc_test(
    name = "serving_test",
    size = "small",
    srcs = [
        "repository_test.cc",
        "row_independence_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":model_cache",
        ":predictor",
        ":testing",
        "//graph_engine:model",
        "//graph_engine/testing:graphs",
        "//runtime/batching",
        "//runtime/batching:executor",
        "//runtime/net:http_server",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
