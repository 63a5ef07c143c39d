load("//graph_engine/ops:operator_library.bzl", "operator_library")

package(default_visibility = ["//:engine_users"])

# The tests of //graph_engine/ops/microsoft cover the core and the rotation in all their forms.
operator_library(
    name = "attention",
    srcs = [
        "attention.cc",
        "core.cc",
        "fused_attention.cc",
        "padding.cc",
        "padding.h",
        "rotary.cc",
        "rotary_embedding.cc",
    ],
    hdrs = [
        "core.h",
        "rotary.h",
    ],
    deps = [
        "//runtime/kernels:activation",
        "//runtime/kernels:arithmetic",
        "//runtime/kernels:attention",
        "//runtime/kernels:grouped_attention",
        "//runtime/kernels:loop_nest",
        "//runtime/kernels:normalize",
    ],
)
