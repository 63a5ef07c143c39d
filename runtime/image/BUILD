load("//third_party:highway.bzl", "DISPATCH_COPTS")

package(default_visibility = ["//:runtime_users"])

cc_library(
    name = "image",
    srcs = ["image.cc"],
    hdrs = ["image.h"],
    deps = [
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "decode",
    srcs = [
        "codecs.h",
        "decode.cc",
        "decode_jpeg.cc",
        "decode_png.cc",
    ],
    hdrs = ["decode.h"],
    deps = [
        ":image",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:jpeg",
        "//third_party:png",
    ],
)

cc_library(
    name = "resize",
    srcs = [
        "resize.cc",
        "taps.cc",
    ],
    hdrs = [
        "resize.h",
        "taps.h",
    ],
    copts = DISPATCH_COPTS,
    deps = [
        ":image",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:hwy",
    ],
)

cc_library(
    name = "preprocess",
    srcs = ["preprocess.cc"],
    hdrs = ["preprocess.h"],
    deps = [
        ":image",
        ":resize",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "preprocess_config",
    srcs = ["preprocess_config.cc"],
    hdrs = ["preprocess_config.h"],
    deps = [
        ":preprocess",
        "//runtime/base:file",
        "//runtime/base:json",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_test(
    name = "image_test",
    size = "small",
    srcs = ["image_test.cc"],
    deps = [
        ":decode",
        ":preprocess",
        ":preprocess_config",
        ":resize",
        "//runtime/base:file",
        "//runtime/image/testing:encode",
        "//runtime/testing:test",
        "//third_party:hwy",
    ],
)
