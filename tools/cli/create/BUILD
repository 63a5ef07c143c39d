package(default_visibility = ["//tools/cli:__subpackages__"])

cc_library(
    name = "create",
    srcs = ["commands.cc"],
    deps = ["//tools/cli:command"],
)
