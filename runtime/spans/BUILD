package(default_visibility = ["//:runtime_users"])

cc_library(
    name = "spans",
    srcs = [
        "buffers.cc",
        "buffers.h",
        "labels.cc",
        "recording.cc",
    ],
    hdrs = [
        "recording.h",
        "span.h",
    ],
    implementation_deps = ["//third_party:absl"],
    visibility = ["//visibility:public"],
)

cc_test(
    name = "spans_test",
    size = "small",
    srcs = [
        "buffers.h",
        "spans_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":spans",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
