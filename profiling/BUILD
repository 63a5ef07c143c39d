load("//third_party:highway.bzl", "DISPATCH_COPTS")

package(default_visibility = ["//:profiling_users"])

cc_library(
    name = "profile",
    hdrs = ["profile.h"],
)

cc_library(
    name = "trace",
    srcs = ["trace.cc"],
    hdrs = ["trace.h"],
    implementation_deps = [
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "trace_file",
    srcs = ["trace_file.cc"],
    hdrs = ["trace_file.h"],
    implementation_deps = [
        ":replaceable",
        ":trace",
        "//runtime/base:status",
        "//runtime/base:write_all",
        "//runtime/spans",
        "//third_party:glog",
    ],
    visibility = ["//visibility:public"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "analysis",
    srcs = ["analysis.cc"],
    hdrs = ["analysis.h"],
    implementation_deps = ["//third_party:absl"],
    deps = [":profile"],
)

cc_library(
    name = "sections",
    srcs = [
        "comparison.cc",
        "sections.cc",
    ],
    hdrs = [
        "comparison.h",
        "sections.h",
    ],
    implementation_deps = [
        "//runtime/base:table",
        "//third_party:absl",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":analysis",
        ":profile",
    ],
)

cc_library(
    name = "report",
    srcs = [
        "profile_from_json.cc",
        "profile_json.cc",
        "report.cc",
    ],
    hdrs = [
        "profile_json.h",
        "report.h",
    ],
    implementation_deps = [
        ":analysis",
        ":sections",
        "//runtime/base:json",
        "//runtime/base:status",
        "//runtime/base:table",
        "//runtime/base:text",
        "//third_party:json",
    ],
    deps = [
        ":profile",
        "//third_party:absl",
    ],
)

cc_library(
    name = "page",
    srcs = [
        "charts.cc",
        "charts.h",
        "page.cc",
        "page_assets.h",
        "roofline.cc",
    ],
    hdrs = ["page.h"],
    implementation_deps = [
        ":analysis",
        ":sections",
        "//runtime/base:table",
        "//runtime/base:text",
        "//third_party:absl",
    ],
    deps = [
        ":profile",
        ":trace",
    ],
)

cc_library(
    name = "peak_loops",
    srcs = ["peak_loops.cc"],
    hdrs = ["peak_loops.h"],
    copts = DISPATCH_COPTS,
    # Highway's header includes the source file, which the layering check cannot express.
    features = ["-layering_check"],
    # As for the kernels, but with AVX3_DL for its 8-bit products.
    local_defines = [
        "HWY_DISABLED_TARGETS=\\(HWY_AVX10_2+HWY_AVX3_SPR+HWY_AVX3_ZEN4+HWY_SSE4+HWY_SSSE3+HWY_ALL_SVE\\)",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":profile",
        "//third_party:hwy",
    ],
)

cc_library(
    name = "machine",
    srcs = ["machine.cc"],
    hdrs = ["machine.h"],
    implementation_deps = [
        ":peak_loops",
        "//runtime/base:status",
        "//runtime/kernels:instruction_set",
        "//runtime/tensor",
    ],
    deps = [
        ":profile",
        "//runtime/base:stopwatch",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_test(
    name = "profiling_test",
    size = "small",
    srcs = [
        "report_test.cc",
        "trace_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":analysis",
        ":machine",
        ":page",
        ":report",
        ":sections",
        ":trace",
        ":trace_file",
        "//runtime/base:file",
        "//runtime/spans",
        "//runtime/testing:test",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "replaceable",
    srcs = ["replaceable.cc"],
    hdrs = ["replaceable.h"],
    implementation_deps = [
        "//runtime/base:file",
        "//runtime/base:status",
    ],
    deps = ["//third_party:absl"],
)
