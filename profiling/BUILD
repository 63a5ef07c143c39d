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
