package(default_visibility = ["//:engine_users"])

cc_library(
    name = "observer",
    hdrs = ["observer.h"],
    deps = [
        "//graph_engine/ops:operator",
        "//graph_engine/plan",
    ],
)

cc_library(
    name = "step_labels",
    srcs = ["step_labels.cc"],
    hdrs = ["step_labels.h"],
    implementation_deps = ["//runtime/spans"],
    deps = [
        "//graph_engine/plan",
        "//third_party:absl",
    ],
)

cc_library(
    name = "executor",
    srcs = [
        "executor.cc",
        "results.cc",
    ],
    hdrs = [
        "binding_cache.h",
        "executor.h",
        "memory_budget.h",
        "result_memory.h",
    ],
    implementation_deps = ["//runtime/spans"],
    deps = [
        ":observer",
        ":step_labels",
        "//graph_engine/plan",
        "//graph_engine/plan:binding",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)
