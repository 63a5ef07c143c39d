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
        ":trace",
        "//runtime/base:status",
        "//runtime/spans",
        "//third_party:glog",
    ],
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
