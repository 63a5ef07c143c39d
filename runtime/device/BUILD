cc_library(
    name = "device",
    srcs = ["cpu_device.cc"],
    hdrs = ["device.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "device_test",
    size = "small",
    srcs = ["device_test.cc"],
    tags = ["threaded"],
    deps = [
        ":device",
        "//runtime/testing:test",
    ],
)
