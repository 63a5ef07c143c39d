package(default_visibility = ["//:runtime_users"])

cc_library(
    name = "tensor",
    srcs = [
        "buffer.cc",
        "convert.cc",
        "dtype.cc",
        "narrow.cc",
        "tensor.cc",
    ],
    hdrs = [
        "buffer.h",
        "convert.h",
        "dtype.h",
        "element_store.h",
        "narrow.h",
        "tensor.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

cc_test(
    name = "tensor_test",
    size = "small",
    srcs = [
        "narrow_test.cc",
        "tensor_test.cc",
    ],
    deps = [
        ":tensor",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = [
        ":tensor",
        "//runtime/base:text",
        "//third_party:json",
    ],
)

cc_test(
    name = "json_test",
    size = "small",
    srcs = ["json_test.cc"],
    deps = [
        ":json",
        ":tensor",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "npy",
    srcs = [
        "npy.cc",
        "npy_text.cc",
        "npy_text.h",
    ],
    hdrs = [
        "npy.h",
        "npy_rows.h",
    ],
    deps = [
        ":tensor",
        "//runtime/base:arithmetic",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
    ],
)

cc_test(
    name = "npy_test",
    size = "small",
    srcs = ["npy_test.cc"],
    deps = [
        ":npy",
        ":tensor",
        "//runtime/base:file",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "difference",
    srcs = ["difference.cc"],
    hdrs = ["difference.h"],
    deps = [":tensor"],
)
