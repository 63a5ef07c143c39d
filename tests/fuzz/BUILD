package(default_testonly = True)

cc_library(
    name = "load_and_run",
    srcs = ["load_and_run.cc"],
    hdrs = ["load_and_run.h"],
    deps = [
        "//graph_engine:model",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "mutate",
    srcs = ["mutate.cc"],
    hdrs = ["mutate.h"],
    data = ["//third_party:onnx_test_data"],
    deps = [
        "//runtime/base:file",
        "//runtime/testing:random",
        "//third_party:absl",
        "//third_party:onnx",
    ],
)

# It is guided by coverage only with --config=fuzz.
cc_binary(
    name = "model_fuzzer",
    srcs = ["model_fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    deps = [
        ":load_and_run",
        ":mutate",
        "//third_party:glog",
    ],
)

cc_binary(
    name = "write_seeds",
    srcs = ["write_seeds.cc"],
    deps = [
        ":mutate",
        "//runtime/base:file",
        "//third_party:glog",
    ],
)

cc_test(
    name = "mutation_test",
    size = "medium",
    srcs = ["mutation_test.cc"],
    deps = [
        ":load_and_run",
        ":mutate",
        "//runtime/testing:test",
    ],
)
