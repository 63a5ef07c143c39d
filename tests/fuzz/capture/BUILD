package(default_testonly = True)

cc_library(
    name = "use_capture",
    srcs = ["use_capture.cc"],
    hdrs = ["use_capture.h"],
    deps = [
        "//profiling:report",
        "//profiling/external:capture",
        "//profiling/external:peer",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:json",
    ],
)

# It is guided by coverage only with --config=fuzz.
cc_binary(
    name = "capture_fuzzer",
    srcs = ["capture_fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    deps = [":use_capture"],
)

cc_test(
    name = "mutation_test",
    size = "small",
    srcs = ["mutation_test.cc"],
    deps = [
        ":use_capture",
        "//profiling/external:testing",
        "//runtime/testing:random",
        "//runtime/testing:test",
    ],
)
