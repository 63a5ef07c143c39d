package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "profile",
    srcs = ["commands.cc"],
    deps = ["//tools/cli:command"],
)
