cc_test(
    name = "armnn_samples_test",
    size = "small",
    srcs = ["armnn_samples_test.cc"],
    tags = [
        "manual",
        "shared_data",
    ],
    deps = [
        "//profiling/external:capture",
        "//profiling/external:testing",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//third_party:glog",
        "//third_party:json",
    ],
)
