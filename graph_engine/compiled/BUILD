load(":source_hash.bzl", "source_hash")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "sections",
    srcs = ["sections.cc"],
    hdrs = [
        "encoding.h",
        "sections.h",
    ],
    deps = [
        "//runtime/base:arithmetic",
        "//runtime/base:crc32c",
        "//runtime/base:file",
        "//runtime/base:mapped_file",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "codecs",
    srcs = [
        "content_hash.cc",
        "graph_decoder.cc",
        "graph_encoder.cc",
        "large_weights.cc",
        "plan_codec.cc",
        "source.cc",
    ],
    hdrs = [
        "content_hash.h",
        "graph_codec.h",
        "large_weights.h",
        "plan_codec.h",
        "source.h",
    ],
    visibility = ["//graph_engine/serving:__pkg__"],
    deps = [
        ":sections",
        "//graph_engine/ir",
        "//graph_engine/onnx",
        "//graph_engine/ops:operator",
        "//graph_engine/plan",
        "//runtime/base:arithmetic",
        "//runtime/base:blake3",
        "//runtime/base:file",
        "//runtime/base:mapped_file",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
        "//third_party:onnx",
        "//third_party:protobuf",
    ],
)

# The importer, passes, operators and kernels are all below these two libraries.
source_hash(
    name = "source_hash",
    srcs = [
        "//third_party/locks:libraries.lock",
        "//third_party/locks:toolchain.lock",
    ],
    constant = "kSourceHash",
    namespace = "sluice::compiled",
    deps = [
        ":codecs",
        "//graph_engine:compiler",
    ],
)

cc_library(
    name = "identity",
    srcs = [
        "identity.cc",
        ":source_hash",
    ],
    hdrs = ["identity.h"],
    visibility = ["//:engine_users"],
    deps = [
        "//runtime/kernels:instruction_set",
        "//third_party:absl",
        "//third_party:hwy",
    ],
)

cc_library(
    name = "compiled",
    srcs = [
        "cache.cc",
        "model_file.cc",
    ],
    hdrs = [
        "cache.h",
        "model_file.h",
    ],
    visibility = ["//:engine_users"],
    deps = [
        ":codecs",
        ":identity",
        ":sections",
        "//graph_engine:compiler",
        "//graph_engine:model_options",
        "//graph_engine/ir",
        "//graph_engine/onnx",
        "//graph_engine/plan",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "compiled_test",
    size = "small",
    srcs = [
        "cache_test.cc",
        "format_test.cc",
        "large_weights_test.cc",
        "model_file_test.cc",
        "plan_codec_test.cc",
        "testing.h",
    ],
    tags = ["threaded"],
    deps = [
        ":codecs",
        ":compiled",
        "//graph_engine:model",
        "//graph_engine/executor",
        "//graph_engine/ir:printer",
        "//graph_engine/onnx",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/kernels:instruction_set",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
