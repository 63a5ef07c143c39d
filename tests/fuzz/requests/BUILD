package(default_testonly = True)

cc_library(
    name = "decode_request",
    srcs = ["decode_request.cc"],
    hdrs = ["decode_request.h"],
    deps = [
        "//graph_engine/serving:codecs",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

# It is guided by coverage only with --config=fuzz.
cc_binary(
    name = "request_fuzzer",
    srcs = ["request_fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    deps = [":decode_request"],
)

cc_test(
    name = "mutation_test",
    size = "small",
    srcs = ["mutation_test.cc"],
    deps = [
        ":decode_request",
        "//runtime/testing:random",
        "//runtime/testing:test",
    ],
)
