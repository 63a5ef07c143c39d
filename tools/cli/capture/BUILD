package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "capture",
    srcs = ["commands.cc"],
    deps = ["//tools/cli:command"],
)
