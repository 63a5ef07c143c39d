package(default_visibility = ["//:engine_users"])

cc_library(
    name = "plan",
    srcs = ["plan.cc"],
    hdrs = ["plan.h"],
    deps = [
        "//graph_engine/ir",
        "//graph_engine/ops:operator",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "arena_planner",
    srcs = ["arena_planner.cc"],
    hdrs = ["arena_planner.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//runtime/base:arithmetic",
        "//runtime/tensor",
    ],
)

cc_library(
    name = "binding",
    srcs = ["binding.cc"],
    hdrs = ["binding.h"],
    deps = [
        ":arena_planner",
        ":plan",
        "//graph_engine/ops:inference",
        "//graph_engine/ops:operator",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "plan_test",
    size = "small",
    srcs = ["plan_test.cc"],
    deps = [
        ":arena_planner",
        ":binding",
        ":plan",
        "//graph_engine/testing:graphs",
        "//runtime/testing:random",
        "//runtime/testing:test",
    ],
)
