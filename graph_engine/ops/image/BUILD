load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

operator_library(
    name = "image",
    srcs = ["image_decoder.cc"],
    deps = ["//runtime/image:decode"],
)
