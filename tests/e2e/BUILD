cc_library(
    name = "program",
    testonly = True,
    srcs = ["program.cc"],
    hdrs = ["program.h"],
    data = ["//tools/cli:sluice"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//runtime/base:file",
        "//runtime/testing:test",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

cc_test(
    name = "command_line_test",
    size = "small",
    srcs = ["command_line_test.cc"],
    deps = [
        ":program",
        "//mindrecord/testing:fixture",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)

cc_test(
    name = "record_test",
    size = "small",
    srcs = ["record_test.cc"],
    deps = [
        ":program",
        "//mindrecord/testing:fixture",
        "//runtime/testing:test",
        "//third_party:json",
    ],
)

cc_test(
    name = "scoring_test",
    size = "small",
    srcs = ["scoring_test.cc"],
    data = ["//tools/examples/digits"],
    tags = ["threaded"],
    deps = [
        ":program",
        "//graph_engine/testing:onnx_file",
        "//mindrecord/testing:fixture",
        "//runtime/base:file",
        "//runtime/image/testing:encode",
        "//runtime/testing:test",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_test(
    name = "memory_test",
    size = "small",
    srcs = ["memory_test.cc"],
    deps = [
        ":program",
        "//graph_engine/testing:onnx_file",
        "//mindrecord/testing:fixture",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)

cc_test(
    name = "bench_test",
    size = "small",
    srcs = ["bench_test.cc"],
    deps = [
        ":program",
        "//graph_engine/testing:onnx_file",
        "//runtime/tensor",
        "//runtime/tensor:npy",
        "//runtime/testing:test",
        "//third_party:json",
    ],
)

cc_test(
    name = "run_inputs_test",
    size = "small",
    srcs = ["run_inputs_test.cc"],
    deps = [
        ":program",
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/tensor",
        "//runtime/tensor:npy",
        "//runtime/testing:test",
        "//third_party:json",
    ],
)

cc_test(
    name = "inspect_test",
    size = "small",
    srcs = ["inspect_test.cc"],
    deps = [
        ":program",
        "//graph_engine/testing:onnx_file",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//third_party:json",
    ],
)

cc_test(
    name = "models_test",
    size = "small",
    srcs = [
        "compile_test.cc",
        "element_types_test.cc",
    ],
    deps = [
        ":program",
        "//graph_engine:model",
        "//graph_engine/ops:operator",
        "//graph_engine/testing:onnx_file",
        "//mindrecord/testing:fixture",
        "//runtime/base:file",
        "//runtime/tensor",
        "//runtime/tensor:npy",
        "//runtime/testing:test",
        "//third_party:json",
    ],
)
