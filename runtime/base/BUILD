load("//third_party:highway.bzl", "DISPATCH_COPTS")

package(default_visibility = ["//:runtime_users"])

cc_library(
    name = "arithmetic",
    hdrs = ["arithmetic.h"],
)

cc_library(
    name = "status",
    hdrs = ["status.h"],
    visibility = ["//visibility:public"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    implementation_deps = [
        ":system_error",
        ":write_all",
    ],
    deps = [
        ":status",
        "//third_party:absl",
    ],
)

cc_test(
    name = "file_test",
    size = "small",
    srcs = ["file_test.cc"],
    deps = [
        ":file",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    deps = ["//third_party:absl"],
)

cc_test(
    name = "text_test",
    size = "small",
    srcs = ["text_test.cc"],
    deps = [
        ":text",
        "//runtime/testing:test",
    ],
)

cc_library(
    name = "mapped_file",
    srcs = ["mapped_file.cc"],
    hdrs = ["mapped_file.h"],
    deps = [
        ":file",
        ":status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "crc32c",
    srcs = ["crc32c.cc"],
    hdrs = ["crc32c.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "blake3",
    srcs = ["blake3.cc"],
    hdrs = ["blake3.h"],
    copts = DISPATCH_COPTS,
    # Highway's header includes the source file, which the layering check cannot express.
    features = ["-layering_check"],
    # All but SSE2, AVX2 and AVX-512, as for the kernels.
    local_defines = [
        "HWY_DISABLED_TARGETS=\\(HWY_AVX10_2+HWY_AVX3_SPR+HWY_AVX3_ZEN4+HWY_AVX3_DL+HWY_SSE4+HWY_SSSE3+HWY_ALL_SVE\\)",
    ],
    deps = ["//third_party:hwy"],
)

cc_test(
    name = "bytes_test",
    size = "small",
    srcs = ["bytes_test.cc"],
    deps = [
        ":blake3",
        ":crc32c",
        ":file",
        ":mapped_file",
        "//runtime/testing:test",
        "//third_party:absl",
        "//third_party:hwy",
    ],
)

cc_library(
    name = "table",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    implementation_deps = [
        ":text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fork_delay",
    srcs = ["fork_delay.cc"],
    hdrs = ["fork_delay.h"],
)

cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    implementation_deps = [
        ":status",
        ":text",
    ],
    deps = [
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_test(
    name = "json_test",
    size = "small",
    srcs = ["json_test.cc"],
    deps = [
        ":json",
        "//runtime/testing:test",
        "//third_party:json",
    ],
)

cc_library(
    name = "stopwatch",
    hdrs = ["stopwatch.h"],
)

cc_library(
    name = "version",
    hdrs = ["version.h"],
)

cc_library(
    name = "system_error",
    hdrs = ["system_error.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "write_all",
    hdrs = ["write_all.h"],
    deps = [
        ":system_error",
        "//third_party:absl",
    ],
)
